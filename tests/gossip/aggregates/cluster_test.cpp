// Aggregates on whole nodes.
#include "gossip/support/cluster.hpp"
#include "gossip/aggregates/truth.hpp"

#include <limits>
#include <map>
#include <numeric>

namespace {

using gossip::gossip_errc;
using test::seat;

/// A cluster that remembers what its members have set as "x".
class valued_cluster : public test::cluster {
 public:
  using cluster::cluster;

  void set(std::size_t index, double value) {
    (*this)[index]->set_value("x", value).value();
    values_[index] = value;
  }

  void set_all() {
    for (std::size_t i = 0; i < size(); ++i) set(i, static_cast<double>(i + 1));
  }

  void clear(std::size_t index) {
    (*this)[index]->clear_value("x").value();
    values_.erase(index);
  }

  /// Starts it with no value.
  void revive(std::size_t index) {
    values_.erase(index);
    restart((*this)[index], (*this)[0]);
  }

  /// Whether the running ones from `first` up to `last` have the aggregate of just themselves.
  bool is_right(std::size_t first = 0, std::size_t last = SIZE_MAX) {
    last = std::min(last, size());
    std::vector<double> truth;
    for (const auto& [index, value] : values_)
      if (index >= first && index < last && (*this)[index].is_running()) truth.push_back(value);
    for (std::size_t i = first; i < last; ++i)
      if ((*this)[i].is_running() && !test::is_aggregate_of(truth, (*this)[i]->aggregate("x")))
        return false;
    return true;
  }

  bool becomes_right(ringlet::delay limit = 30s) {
    return world.run_until([this] { return is_right(); }, limit, 50ms);
  }

  std::uint64_t datagrams_in(ringlet::delay length) {
    const std::uint64_t before = world.traffic().datagrams_sent;
    world.run_for(length);
    return world.traffic().datagrams_sent - before;
  }

 private:
  std::map<std::size_t, double> values_;
};

/// Member 0 is spared, to be joined by.
void do_something(valued_cluster& nodes, ringlet::random_generator& random) {
  const std::size_t index = 1 + random.below(nodes.size() - 1);
  seat& victim = nodes[index];
  const auto calm_down = [&] {
    nodes.world.heal();
    nodes.world.set_links({});
  };
  if (!victim.is_running()) {
    calm_down();
    nodes.revive(index);
    return;
  }
  if (random.chance(0.3)) {
    nodes.strike(victim, random);
    return;
  }
  switch (random.below(11)) {
    case 0:
      calm_down();
      nodes.revive(index);
      break;
    case 1:
      victim.host.pause();
      nodes.world.run_for(std::chrono::seconds(random.below(20)));
      victim.host.resume();
      break;
    case 2:
      nodes.run(victim, victim->leave());
      break;
    case 3:
      calm_down();
      nodes.add_seat();
      nodes.revive(nodes.size() - 1);
      break;
    case 4:
      nodes.clear(index);
      break;
    case 5:
      nodes.set(index, 1e20);
      break;
    default:
      nodes.set(index, (200 * random.fraction()) - 50);
  }
}

task<> count_up(gossip::node& node, std::string name) {
  for (int i = 1; i <= 20; ++i) {
    node.clear_value(name).value();
    node.set_value(name, i).value();
    co_await test::until([&] { return node.aggregate(name).count > 0; });
    co_await ringlet::sleep_for(200us);
  }
}

}  // namespace

TEST_CASE("a lone member's aggregate is its own value, within the limits", "[once]") {
  valued_cluster nodes(1, 1);
  seat& alone = nodes[0];
  CHECK(!alone->aggregate("x").is_settled);
  CHECK(alone->clear_value("x"));
  for (const double bad : {std::numeric_limits<double>::quiet_NaN(), HUGE_VAL, -HUGE_VAL, 1.1e24})
    CHECK(alone->set_value("x", bad).error() == gossip_errc::bad_value);
  for (const std::string& bad : {std::string(), std::string(256, 'n')}) {
    CHECK(alone->set_value(bad, 1).error() == gossip_errc::bad_value_name);
    CHECK(alone->clear_value(bad).error() == gossip_errc::bad_value_name);
  }
  nodes.set(0, -1e24);
  CHECK(alone->aggregate("x").sum == -1e24);
  CHECK(nodes.becomes_right());

  for (std::size_t i = 1; i < gossip::most_aggregates; ++i)
    alone->set_value(std::to_string(i), 1).value();
  CHECK(alone->set_value("more", 1).error() == gossip_errc::too_many_values);
  nodes.set(0, 2);
  nodes.clear(0);
  CHECK(nodes.is_right());
  CHECK(alone->set_value("more", 1));

  alone->stop();
  CHECK(alone->set_value("more", 1).error() == gossip_errc::stopped);
  CHECK(alone->clear_value("more").error() == gossip_errc::stopped);
}

TEST_CASE("aggregates follow their inputs, and count only members with a value", "[once]") {
  sim::for_each_seed(4, [](std::uint64_t seed) {
    valued_cluster nodes(seed, 8 * seed);
    nodes.set(3, 7);
    REQUIRE(nodes.becomes_right(5s));
    nodes.set_all();
    REQUIRE(nodes.becomes_right(5s));
    nodes.clear(0);
    nodes.set(nodes.size() - 1, 4.5);
    REQUIRE(nodes.becomes_right(5s));
    for (std::size_t i = 0; i < nodes.size(); ++i) nodes.set(i, i % 2 == 0 ? 1 : -1);
    REQUIRE(nodes.becomes_right(10s));
    for (std::size_t i = 0; i < nodes.size(); ++i) nodes.set(i, 0);
    REQUIRE(nodes.becomes_right(5s));
  });
}

TEST_CASE("a second after a change, no estimate is both settled and wrong", "[once]") {
  sim::for_each_seed(2, [](std::uint64_t seed) {
    valued_cluster nodes(seed, 32);
    nodes.world.set_links({.loss = 0.2});
    std::vector<double> truth(nodes.size());
    std::iota(truth.begin(), truth.end(), 1);
    nodes.set_all();
    REQUIRE(nodes.becomes_right());
    nodes.set(31, truth[31] = 10);
    nodes.world.run_for(1s);
    for (int round = 0; round < 100; ++round, nodes.world.run_for(50ms))
      for (seat& each : nodes)
        if (const gossip::estimate seen = each->aggregate("x"); seen.is_settled)
          REQUIRE(test::is_aggregate_of(truth, seen));
    REQUIRE(nodes.becomes_right());
  });
}

TEST_CASE("values that change every second are tracked", "[once]") {
  valued_cluster nodes(1, 5);
  ringlet::random_generator random(1);
  for (int second = 0; second < 30; ++second) {
    double sum = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const double value = 1000 + (1000 * random.fraction());
      nodes.set(i, value);
      sum += value;
    }
    REQUIRE(!nodes[0]->aggregate("x").is_settled);
    nodes.world.run_for(1s);
    for (seat& each : nodes) REQUIRE(std::abs(each->aggregate("x").sum - sum) < 1e-3 * sum);
  }
}

TEST_CASE("settled aggregates send little, and cleared ones nothing", "[once]") {
  valued_cluster nodes(1, 16);
  nodes.world.run_for(30s);
  const std::uint64_t unused = nodes.datagrams_in(20s);
  nodes.set_all();
  for (int i = 0; i < 8; ++i) nodes[1]->set_value(std::to_string(i), i).value();
  nodes.world.run_for(10s);
  CHECK(nodes.datagrams_in(20s) < unused + (nodes.size() * 20 * 5));
  CHECK(nodes.is_right());

  for (std::size_t i = 0; i < nodes.size(); ++i) nodes.clear(i);
  nodes[1].host.crash();
  nodes.revive(1);
  CHECK(nodes.becomes_right());
  nodes.world.run_for(30s);
  CHECK(nodes.datagrams_in(20s) < unused + (unused / 10));
}

TEST_CASE("as many aggregates as allowed, with the longest names, reach a late joiner", "[once]") {
  valued_cluster nodes(1, 3);
  const auto name = [](std::size_t index) {
    return std::string(gossip::longest_aggregate_name, static_cast<char>(index));
  };
  for (std::size_t i = 0; i < gossip::most_aggregates; ++i)
    nodes[i % 3]->set_value(name(i), static_cast<double>(i)).value();
  nodes.world.run_for(5s);
  seat& late = nodes.add_seat();
  nodes.revive(3);
  nodes.world.run_for(5s);
  for (std::size_t i = 0; i < gossip::most_aggregates; ++i)
    CHECK(test::is_aggregate_of({static_cast<double>(i)}, late->aggregate(name(i))));
  CHECK(late->set_value("more", 1).error() == gossip_errc::too_many_values);
  CHECK(late->set_value(name(0), 1));
  CHECK(late->stats().invalid_inputs == 0);
}

TEST_CASE("a member that restarts before it is missed loses its value", "[once]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    valued_cluster nodes(seed, 2 * seed);
    nodes.set_all();
    REQUIRE(nodes.becomes_right());
    nodes.revive(nodes.size() - 1);
    REQUIRE(nodes.becomes_right(10s));
    REQUIRE(nodes.count(gossip::change::failed) == 0);
  });
}

TEST_CASE("each side of a partition has its own aggregate, until it heals", "[once]") {
  sim::for_each_seed(3, [](std::uint64_t seed) {
    valued_cluster nodes(seed, 10);
    nodes.set_all();
    nodes.world.run_for(200ms);
    nodes.world.partition(nodes.hosts(0, seed), nodes.hosts(seed, 10));
    REQUIRE(nodes.world.run_until([&] { return nodes.is_right(0, seed) && nodes.is_right(seed); },
                                  300s, 200ms));
    nodes.world.heal();
    REQUIRE(nodes.converges(120s));
    REQUIRE(nodes.becomes_right());
  });
}

TEST_CASE("a firewall between two neighbours loses no mass", "[once]") {
  sim::for_each_seed(4, [](std::uint64_t seed) {
    valued_cluster nodes(seed, seed <= 2 ? 4 : 7);
    nodes.set_all();
    nodes.world.run_for(200ms);
    nodes.world.drop({nodes[1].host}, {nodes[2].host});
    if (seed % 2 == 0) nodes.world.drop({nodes[2].host}, {nodes[1].host});
    nodes.set(1, 100);
    REQUIRE(nodes.becomes_right());
    for (int i = 0; i < 40; ++i) {
      nodes.world.run_for(500ms);
      REQUIRE(nodes.is_right());
    }
  });
}

TEST_CASE("aggregates are right after every kind of fault", "[once]") {
  sim::for_each_seed(6, [](std::uint64_t seed) {
    ringlet::random_generator random(seed);
    valued_cluster nodes(seed, 3 + random.below(12));
    nodes.set_all();
    for (int step = 0; step < 30; ++step) {
      do_something(nodes, random);
      nodes.world.set_links({.jitter = 20ms,
                             .loss = 0.2,
                             .duplication = 0.1,
                             .reordering = 0.2,
                             .short_transfers = 0.1,
                             .resets = 0.01});
      nodes.world.run_for(std::chrono::milliseconds(random.below(3000)));
    }
    nodes.world.heal();
    REQUIRE(nodes.converges(600s));
    REQUIRE(nodes.becomes_right(60s));
  });
}

TEST_CASE("tasks on loopback set and read aggregates at once") {
  test::run([]() -> task<> {
    std::vector<gossip::node> nodes;
    for (const char* name : {"a", "b", "c"}) {
      const gossip::node_options options{
          .name = name,
          .bind = ringlet::net::endpoint::loopback(0),
          .timing = {.suspicion_multiplier = 500, .gossip_interval = 8ms}};
      nodes.push_back((co_await gossip::node::start(options)).value());
      std::vector<std::string> seeds(1, nodes[0].self().address.to_string());
      if (nodes.size() > 1) (co_await nodes.back().join(std::move(seeds))).value();
    }
    co_await ringlet::with_group([&](ringlet::task_group& tasks) -> task<> {
      for (gossip::node& each : nodes)
        for (const char* name : {"x", "y"}) tasks.spawn(count_up(each, name));
      co_return;
    });
    nodes[0].set_value("x", 50).value();
    const std::vector<double> truth{50, 20, 20};
    for (const gossip::node& each : nodes)
      co_await test::until([&] { return test::is_aggregate_of(truth, each.aggregate("x")); });
    CHECK(nodes[1].stats().invalid_inputs == 0);
  }());
}
