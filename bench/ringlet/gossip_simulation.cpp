// A simulated cluster with the LAN profile: `gossip-simulation WORKLOAD MEMBERS SEED` prints one
// line of JSON.
#include <ringlet/gossip/node.hpp>
#include <ringlet/ringlet.hpp>
#include <ringlet/simulation.hpp>

#include "common/arguments.hpp"
#include "gossip_start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace {

namespace gossip = ringlet::gossip;
namespace sim = ringlet::sim;
using namespace std::chrono_literals;
using ringlet::task;

constexpr auto longest_convergence = 10min;

class cluster {
 public:
  cluster(int members, int seed) : nodes_(members), world_(seed) {
    const auto moments = bench::starting_moments(members);
    for (int i = 0; i < members; ++i) {
      const sim::host added = world_.add_host(fmt::format("member-{}", i));
      hosts_.push_back(added);
      added.start([this, i, added, moment = moments[i]] { return live(i, added, moment); });
    }
  }

  sim::world& world() { return world_; }
  std::size_t size() const { return nodes_.size(); }
  sim::host host(std::size_t index) const { return hosts_[index]; }
  gossip::node& node(std::size_t index) const { return *nodes_[index]; }

  /// Every time that a member has reported another as failed.
  long failures_reported() const { return failures_reported_; }

  [[nodiscard]] bool run_until_all_see_all() {
    const auto sees_all = [this](const gossip::node* each) {
      return each != nullptr && each->stats().live_members == nodes_.size();
    };
    return world_.run_until([&] { return std::ranges::all_of(nodes_, sees_all); },
                            longest_convergence);
  }

 private:
  task<> live(int index, sim::host home, ringlet::clock::duration moment) {
    co_await ringlet::sleep_for(moment);
    gossip::node_options options{
        .name = home.name(),
        .bind = ringlet::net::endpoint::parse(home.address(), 7946).value(),
        .allow_plaintext = true};
    gossip::node self = (co_await gossip::node::start(std::move(options))).value();
    nodes_[index] = &self;
    auto events = self.subscribe().events;
    if (index > 0) (co_await self.join(std::vector<std::string>(1, "member-0"))).value();
    for (;;) {
      const gossip::member_event next = (co_await events.receive()).value();
      if (next.kind == gossip::change::failed) ++failures_reported_;
    }
  }

  std::vector<gossip::node*> nodes_;  // Each lives in its host's task, once that has started it.
  std::vector<sim::host> hosts_;
  long failures_reported_ = 0;
  sim::world world_;
};

void converge(cluster& members) {
  if (!members.run_until_all_see_all()) {
    std::puts(R"({"converged_s":Infinity})");
    return;
  }
  fmt::print("{{\"converged_s\":{}}}\n",
             std::chrono::duration<double>(members.world().elapsed()).count());
}

void require_convergence(cluster& members) {
  if (!members.run_until_all_see_all()) throw std::runtime_error("the members did not converge");
}

void lose_packets_for_an_hour(cluster& members) {
  require_convergence(members);
  members.world().set_links({.loss = 0.1});
  members.world().run_for(1h);
  fmt::print("{{\"false_deaths\":{}}}\n", members.failures_reported());
}

/// One member goes down after each broadcast, until a tenth have.
void broadcast_through_faults(cluster& members) {
  require_convergence(members);
  const std::size_t messages = members.size() / 10;
  const std::size_t survivors = members.size() - messages;
  std::vector<gossip::topic_reader> readers(survivors);
  for (std::size_t i = 0; i < survivors; ++i) readers[i] = members.node(i).subscribe("topic");

  members.world().set_links({.loss = 0.2});
  ringlet::random_generator random;
  for (std::size_t i = 0; i < messages; ++i) {
    const std::size_t sender = random.below(survivors);
    members.world()
        .block_on(members.host(sender), members.node(sender).broadcast("topic", std::to_string(i)))
        .value();
    const sim::host victim = members.host(survivors + i);
    i % 2 == 0 ? victim.crash() : victim.power_off();
    members.world().run_for(20ms);
  }

  std::vector<std::set<std::string>> heard(survivors);
  std::size_t missing = survivors * messages;
  std::size_t repeated = 0;
  const auto all_have_all = [&] {
    for (std::size_t i = 0; i < survivors; ++i)
      while (const auto next = readers[i].try_receive())
        heard[i].insert(next->payload).second ? --missing : ++repeated;
    return missing == 0;
  };
  const auto last_sent = members.world().elapsed();
  static_cast<void>(members.world().run_until(all_have_all, 1min));
  fmt::print("{{\"wrong\":{},\"ms\":{}}}\n", missing + repeated,
             (members.world().elapsed() - last_sent) / 1ms);
}

void rest_with_state(cluster& members) {
  require_convergence(members);
  const auto bytes_per_second_with = [&](int keys) {
    const auto sent = [&] {
      const sim::traffic so_far = members.world().traffic();
      return static_cast<double>(so_far.datagram_bytes + so_far.stream_bytes);
    };
    for (std::size_t i = 0; i < members.size(); ++i)
      for (int key = 0; key < keys; ++key)
        members.node(i).set(std::to_string(key), std::string(64, 'x')).value();
    members.world().run_for(1min);
    const double before = sent();
    members.world().run_for(3min);
    return (sent() - before) / 180 / static_cast<double>(members.size());
  };
  const double few = bytes_per_second_with(1);
  fmt::print("{{\"few\":{},\"many\":{}}}\n", few, bytes_per_second_with(100));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("expected WORKLOAD MEMBERS SEED");
  const std::string_view workload = argv[1];
  cluster members(bench::parse_number(argv[2], "MEMBERS", 1, 100'000),
                  bench::parse_number(argv[3], "SEED", 1, 1'000'000));
  if (workload == "converge")
    converge(members);
  else if (workload == "lossy-hour")
    lose_packets_for_an_hour(members);
  else if (workload == "broadcast")
    broadcast_through_faults(members);
  else if (workload == "state")
    rest_with_state(members);
  else
    throw std::invalid_argument("WORKLOAD must be converge, lossy-hour, broadcast or state");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
