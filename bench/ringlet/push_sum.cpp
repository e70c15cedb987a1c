// How soon push-sum is right, in simulated time: `push_sum quiet|faulty MEMBERS SEED` prints one
// line of JSON.
#include <ringlet/gossip/node.hpp>
#include <ringlet/ringlet.hpp>
#include <ringlet/simulation.hpp>

#include "common/workload.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <stdexcept>

namespace {

namespace gossip = ringlet::gossip;
namespace sim = ringlet::sim;
using namespace std::chrono_literals;

class cluster {
  std::deque<gossip::node> nodes_;  // Tasks borrow them, so they outlive the world.

 public:
  cluster(std::size_t size, std::uint64_t seed) : world(seed), random_(seed) {
    for (std::size_t i = 0; i < size; ++i) {
      const sim::host host = world.add_host(fmt::format("n{}", i));
      const gossip::node_options options{
          .name = host.name(),
          .bind = ringlet::net::endpoint::parse(host.address(), 7946).value(),
          .allow_plaintext = true};
      nodes_.push_back(world.block_on(host, gossip::node::start(options)).value());
      live_.push_back({host, &nodes_.back()});
      if (i > 0) world.block_on(host, nodes_.back().join({"n0"})).value();
    }
    seconds_until([&] { return knows_its_members(); });
  }

  /// Gives new values to so many members, who are picked at random.
  void change(std::size_t count, double highest) {
    random_.shuffle(live_);
    for (std::size_t i = 0; i < count; ++i) {
      live_[i].value = highest * (1 + random_.fraction()) / 2;
      live_[i].node->set_value("load", live_[i].value).value();
    }
  }

  void crash(std::size_t count) {
    random_.shuffle(live_);
    for (; count > 0; --count, live_.pop_back()) live_.back().host.crash();
  }

  bool knows_its_members() const {
    return std::ranges::all_of(live_, [&](const survivor& each) {
      return each.node->stats().live_members == live_.size();
    });
  }

  bool is_settled() const {
    return std::ranges::all_of(
        live_, [](const survivor& each) { return each.node->aggregate("load").is_settled; });
  }

  /// The worst relative error of any figure at any member.
  double error() const {
    double sum = 0;
    for (const survivor& each : live_) sum += each.value;
    const auto count = static_cast<double>(live_.size());
    const auto [lowest, highest] = std::ranges::minmax(live_, {}, &survivor::value);
    double worst = 0;
    for (const survivor& each : live_) {
      const gossip::estimate seen = each.node->aggregate("load");
      for (const double ratio :
           {seen.average * count / sum, seen.sum / sum, static_cast<double>(seen.count) / count,
            seen.minimum / lowest.value, seen.maximum / highest.value})
        worst = std::max(worst, std::abs(ratio - 1));
    }
    return worst;
  }

  template <class Condition>
  double seconds_until(Condition holds) {
    const ringlet::clock::time_point start = ringlet::clock::now();
    if (!world.run_until(holds, 300s, 50ms)) throw std::runtime_error("it did not converge");
    return std::chrono::duration<double>(ringlet::clock::now() - start).count();
  }

  double datagrams_per_member_and_second() {
    const std::uint64_t before = world.traffic().datagrams_sent;
    world.run_for(10s);
    return static_cast<double>(world.traffic().datagrams_sent - before) / 10 /
           static_cast<double>(live_.size());
  }

  sim::world world;

 private:
  struct survivor {
    sim::host host;
    gossip::node* node;
    double value = 0;
  };

  std::vector<survivor> live_;
  ringlet::random_generator random_;
};

/// One member's value leaps to about the sum of all, and then falls back.
void measure_quiet(cluster& nodes, std::size_t size) {
  nodes.world.run_for(10s);
  const double unused = nodes.datagrams_per_member_and_second();
  double slowest = 0;
  const auto follow = [&](std::size_t count, double highest) {
    nodes.change(count, highest);
    slowest = std::max(slowest, nodes.seconds_until([&] { return nodes.error() < 1e-3; }));
    nodes.seconds_until([&] { return nodes.is_settled(); });
  };
  follow(size, 100);
  follow(1, 100 * static_cast<double>(size));
  follow(size, 100);
  fmt::print("{{\"ms\":{},\"error\":{},\"datagrams_at_rest\":{}}}\n", slowest * 1e3, nodes.error(),
             nodes.datagrams_per_member_and_second() - unused);
}

/// A tenth crash in the midst of the exchange. The clock starts when all know that, at which moment
/// a quarter change their values once more.
void measure_faulty(cluster& nodes, std::size_t size) {
  nodes.world.set_links({.loss = 0.2, .duplication = 0.1, .reordering = 0.1});
  nodes.change(size, 100);
  nodes.world.run_for(500ms);
  nodes.crash(size / 10);
  nodes.change(size / 4, 1000);
  nodes.seconds_until([&] { return nodes.knows_its_members(); });
  nodes.change(size / 4, 10);
  const double seconds = nodes.seconds_until([&] { return nodes.error() < 1e-6; });
  nodes.world.run_for(std::chrono::milliseconds(std::lround(std::max(30 - seconds, 0.0) * 1e3)));
  fmt::print("{{\"ms\":{},\"error\":{}}}\n", seconds * 1e3, nodes.error());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view network = argc == 4 ? argv[1] : "";
  if (network != "quiet" && network != "faulty")
    throw std::invalid_argument("the arguments are: quiet|faulty MEMBERS SEED");
  const auto size = static_cast<std::size_t>(bench::parse_number(argv[2], "MEMBERS", 1, 16'384));
  cluster nodes(size, bench::parse_number(argv[3], "SEED", 1, 1'000'000));
  (network == "quiet" ? measure_quiet : measure_faulty)(nodes, size);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
