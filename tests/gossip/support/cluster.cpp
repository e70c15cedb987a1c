#include "cluster.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace test {
namespace {

task<> record(seat& into, gossip::member_reader events) {
  const std::unique_ptr<seat, void (*)(seat*)> at_end(&into,
                                                      [](seat* of) { of->is_recording = false; });
  for (;;) {
    ringlet::result<gossip::member_event> next = co_await events.receive();
    if (next.error() == gossip::gossip_errc::stopped) co_return;
    if (next) into.events.push_back(std::move(*next));
  }
}

task<ringlet::result<>> start_node(seat& where) {
  ringlet::result<gossip::node> started = co_await gossip::node::start(where.options);
  if (!started) co_return started.error();
  where.node = std::move(*started);
  where.is_recording = true;
  ringlet::spawn(record(where, where->subscribe().events)).detach();
  co_return {};
}

}  // namespace

std::size_t seat::count(gossip::change kind, std::string_view subject) const {
  return std::ranges::count_if(events, [&](const gossip::member_event& each) {
    return each.kind == kind && (subject.empty() || each.subject.name == subject);
  });
}

bool seat::lists(std::string_view name) const {
  return node && std::ranges::count(node->members(), name, &gossip::member::name) > 0;
}

cluster::cluster(std::uint64_t seed, std::size_t size, adjustment adjust)
    : world(seed), adjust_(std::move(adjust)) {
  for (std::size_t i = 0; i < size; ++i) start(add_seat()).value();
  std::vector<ringlet::join_handle<ringlet::result<std::size_t>>> joins;
  for (std::size_t i = 1; i < size; ++i) {
    seat& each = seats_[i];
    joins.push_back(each.host.spawn(each->join({seats_[0]->self().address.to_string()})));
  }
  for (auto& each : joins) world.wait_for(std::move(each)).value();
  REQUIRE(converges());
}

std::vector<sim::host> cluster::hosts(std::size_t first, std::size_t last) const {
  std::vector<sim::host> chosen;
  for (std::size_t i = first; i < last; ++i) chosen.push_back(seats_.at(i).host);
  return chosen;
}

seat& cluster::add_seat() {
  const sim::host host = world.add_host("n" + std::to_string(seats_.size()));
  gossip::node_options options{.name = host.name(),
                               .bind = ringlet::net::endpoint::parse(host.address(), 7946).value(),
                               .allow_plaintext = true};
  if (adjust_) adjust_(options);
  seats_.push_back({host, std::move(options)});
  return seats_.back();
}

ringlet::result<> cluster::start(seat& where) {
  if (where.node || !where.host.is_up()) where.host.restart();
  return run(where, start_node(where));
}

ringlet::result<std::size_t> cluster::join(seat& who, std::vector<std::string> seeds,
                                           ringlet::delay patience) {
  return run(who, who->join(std::move(seeds), patience));
}

void cluster::restart(seat& where, const seat& seed) {
  start(where).value();
  join(where, {seed->self().address.to_string()}).value();
}

void cluster::strike(seat& victim, ringlet::random_generator& random, double drift) {
  const std::size_t cut = 1 + random.below(size() - 1);
  const std::vector<std::function<void()>> faults{
      [&] { victim.host.crash(); },
      [&] { victim.host.power_off(); },
      [&] { victim.host.set_clock_rate(1 - drift + (2 * drift * random.fraction())); },
      [&] { world.partition(hosts(0, cut), hosts(cut, size())); },
      [&] { world.drop(hosts(0, cut), hosts(cut, size())); },
      [&] { world.drop({victim.host}, hosts(0, 1)); },
  };
  faults[random.below(faults.size())]();
}

std::vector<gossip::message> cluster::take_messages(seat& of) {
  std::vector<gossip::message> taken;
  for (;;) {
    auto next = run(of, ringlet::timeout(1ms, of->receive()));
    REQUIRE(next.error() != ringlet::errc::lagged);
    if (!next) return taken;
    taken.push_back(std::move(*next));
  }
}

bool cluster::agrees() const {
  std::vector<gossip::member> running;
  for (const seat& each : seats_)
    if (each.is_running()) running.push_back(each->self());
  std::ranges::sort(running, {}, &gossip::member::name);
  return std::ranges::all_of(
      seats_, [&](const seat& each) { return !each.is_running() || each->members() == running; });
}

bool cluster::converges(ringlet::delay limit) {
  return world.run_until([this] { return agrees(); }, limit, 50ms);
}

std::size_t cluster::count(gossip::change kind, std::string_view subject) const {
  std::size_t sum = 0;
  for (const seat& each : seats_) sum += each.count(kind, subject);
  return sum;
}

}  // namespace test
