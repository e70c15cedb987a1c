#include <ringlet/gossip/serf.hpp>

#include "serf/ledger.hpp"
#include "serf/messages.hpp"
#include "support/runtime.hpp"
#include "wire/msgpack_map.hpp"

#include <algorithm>
#include <deque>
#include <limits>

namespace gossip = ringlet::gossip;
namespace serf = gossip::serf;
namespace sim = ringlet::sim;
using gossip::gossip_errc;
using gossip::serf_node;
using gossip::user_event;
using namespace std::string_literals;

namespace {

gossip::node_options options_for(const sim::host& host) {
  return {.name = host.name(),
          .bind = ringlet::net::endpoint::parse(host.address(), 7946).value(),
          .allow_plaintext = true};
}

std::vector<std::string> first_member() { return {"m0"}; }

struct serf_cluster {
  serf_cluster(std::uint64_t seed, std::size_t size) : world(seed) {
    while (nodes.size() < size) add();
    world.run_for(5s);
  }

  serf_node& add() {
    const sim::host host = hosts.emplace_back(world.add_host("m" + std::to_string(hosts.size())));
    const gossip::serf_tags tags{{"id", host.name()}};
    serf_node& added =
        nodes.emplace_back(world.block_on(host, serf_node::start(options_for(host), tags)).value());
    if (nodes.size() > 1) world.block_on(host, added.join(first_member())).value();
    return added;
  }

  /// A member that passes nothing on, and shows Serf's messages as they are.
  gossip::node add_listener() {
    gossip::node_options options = options_for(world.tester());
    options.versions = {2, 5, 4};
    gossip::node listener = world.block_on(gossip::node::start(options)).value();
    world.block_on(listener.join(first_member())).value();
    world.run_for(5s);
    drain(listener);
    return listener;
  }

  template <class Node>
  auto drain(Node& node, sim::host where) {
    std::vector<std::string> payloads;
    while (const auto next = world.block_on(where, ringlet::timeout(1ms, node.receive())))
      payloads.push_back(next->payload);
    std::ranges::sort(payloads);
    return payloads;
  }
  std::vector<std::string> drain(gossip::node& listener) { return drain(listener, world.tester()); }
  std::vector<std::string> events_of(std::size_t index) {
    return drain(nodes[index], hosts[index]);
  }

  sim::world world;
  std::vector<sim::host> hosts;
  std::deque<serf_node> nodes;
};

std::string query(std::uint32_t id, std::uint32_t flags) {
  std::string bytes = "\x04";
  gossip::wire::write_map(bytes, {{"Flags", flags}, {"ID", id}, {"LTime", 3U}, {"Name", "load"}});
  return bytes;
}

}  // namespace

TEST_CASE("Serf's own tags and events are read and written alike", "[once]") {
  const std::string meta = "\xff\x82\xa2\x64\x63\xa1\x61\xa4role\xa3web";
  const gossip::serf_tags tags{{"role", "web"}, {"dc", "a"}};
  CHECK(gossip::parse_tags(meta).value() == tags);
  CHECK(serf::encode(tags) == meta);
  CHECK(gossip::parse_tags("db").value() == gossip::serf_tags{{"role", "db"}});
  CHECK(gossip::parse_tags(meta.substr(0, 9)).error() == gossip_errc::malformed);

  const std::string event =
      "\x03\x84\xa2\x43\x43\xc3\xa5LTime\x01\xa4Name\xa6\x64\x65ploy\xa7Payload\xa2v1";
  const user_event deploy{"deploy", "v1", true};
  CHECK(serf::encode(serf::timed_event{1, deploy}) == event);
  CHECK(std::get<serf::timed_event>(serf::decode(event)).event == deploy);
}

TEST_CASE("a Serf state survives a round trip, and no part of one is taken", "[once]") {
  const std::string bytes =
      serf::encode(serf::state{9, 8, 7, {{"a", 3, false}, {"b", 5, true}}, {{4, {"n", "p"}}}});
  const auto back = std::get<serf::state>(serf::decode(bytes));
  CHECK(serf::encode(back) == bytes);
  CHECK(back.intents.at(1).time == 5);
  CHECK(back.intents.at(1).leaves);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK(serf::decode(bytes.substr(0, size)).index() == 0);
}

TEST_CASE("Serf's history is bounded, and takes nothing that it forgot for new", "[once]") {
  const std::string payload(GENERATE(1, 9000), 'x');
  serf::history events;
  const auto count_new = [&] {
    std::size_t count = 0;
    for (serf::lamport_time time = 1; time <= 9000; ++time)
      count += events.add({time, "", payload}) ? 1 : 0;
    return count;
  };
  CHECK(count_new() == 9000);
  CHECK(count_new() == 0);
  CHECK(events.entries().size() <= serf::history::most_entries);
  CHECK(events.entries().size() * payload.size() <= serf::history::most_bytes);
  CHECK_FALSE(events.add({std::numeric_limits<serf::lamport_time>::max(), ""}));
  CHECK(events.now() == 9001);
}

TEST_CASE("Serf's intents are bounded, and expire", "[once]") {
  serf::ledger known("self");
  const ringlet::clock::time_point start{};
  std::size_t taken = 0;
  for (int i = 0; i < 20000; ++i)
    taken += known.hear(serf::intent{std::to_string(i), 1}, start) ? 1 : 0;
  CHECK(taken == serf::ledger::most_intents);
  CHECK(known.snapshot(start + 6min).intents.size() == 1);
}

TEST_CASE("every Serf member gets each event once, over a bad network", "[once]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    serf_cluster cluster(seed, 5);
    cluster.world.set_links({.loss = 0.1, .duplication = 0.1, .reordering = 0.1});
    std::vector<std::string> sent;
    for (std::size_t i = 100; i < 200; ++i)
      cluster.nodes[i % 5].send_event({"count", sent.emplace_back(std::to_string(i))}).value();
    cluster.world.run_for(2min);
    for (std::size_t i = 0; i < 5; ++i) REQUIRE(cluster.events_of(i) == sent);
  });
}

TEST_CASE("a Serf newcomer gets no old event, and its first one is heard", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    serf_cluster cluster(seed, 2);
    for (int i = 0; i < 3; ++i) cluster.nodes[0].send_event({"deploy", "old"}).value();
    cluster.world.run_for(10s);
    REQUIRE(cluster.events_of(1).size() == 3);

    cluster.add().send_event({"deploy", "new"}).value();
    cluster.world.run_for(2min);
    REQUIRE(cluster.events_of(1) == std::vector{"new"s});
    REQUIRE(cluster.events_of(2) == std::vector{"new"s});
  });
}

TEST_CASE("an old Serf event that overtakes the join's state is not delivered", "[once]") {
  serf_cluster cluster(1, 1);
  gossip::node_options options = options_for(cluster.world.tester());
  options.versions = {2, 5, 4};
  options.local_state = [](bool) { return serf::encode(serf::state{1, 6, 1}); };
  gossip::node elder = cluster.world.block_on(gossip::node::start(options)).value();

  gossip::node messenger = [&] {
    const sim::host host = cluster.world.add_host("messenger");
    gossip::node_options stateless = options_for(host);
    stateless.versions = options.versions;
    gossip::node started = cluster.world.block_on(host, gossip::node::start(stateless)).value();
    cluster.world.block_on(host, started.join(first_member())).value();
    for (const serf::timed_event& each : {serf::timed_event{5, {"n", "old"}}, {6, {"n", "new"}}})
      cluster.world.block_on(host, started.send("m0", serf::encode(each))).value();
    return started;
  }();
  cluster.world.run_for(10ms);
  cluster.world.block_on(elder.join(first_member())).value();
  cluster.world.run_for(5s);
  CHECK(cluster.events_of(0) == std::vector{"new"s});
}

TEST_CASE("Serf events from during a partition arrive after it", "[once]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    serf_cluster cluster(seed, 3);
    cluster.world.partition({cluster.hosts[0], cluster.hosts[1]}, {cluster.hosts[2]});
    cluster.nodes[0].send_event({"deploy", "missed"}).value();
    cluster.world.run_for(2min);
    REQUIRE(cluster.events_of(2).empty());
    cluster.world.heal();
    cluster.world.run_for(3min);
    REQUIRE(cluster.events_of(2) == std::vector{"missed"s});
  });
}

TEST_CASE("Serf's queries and intents are passed on once, unchanged", "[once]") {
  serf_cluster cluster(1, 1);
  gossip::node listener = cluster.add_listener();
  const auto copies_after_sending = [&](const std::string& payload) {
    cluster.world.block_on(listener.send("m0", payload)).value();
    cluster.world.run_for(3s);
    return std::ranges::count(cluster.drain(listener), payload);
  };
  for (const std::string& news : {query(1, 0), query(2, 1), serf::encode(serf::intent{"x", 4}),
                                  serf::encode(serf::intent{"x", 5, true})}) {
    CHECK(copies_after_sending(news) > 0);
    CHECK(copies_after_sending(news) == 0);
  }
  CHECK(copies_after_sending(query(3, 2)) == 0);  // It says not to.
  CHECK(copies_after_sending("\x03 garbage") == 0);
  CHECK(cluster.nodes[0].invalid_messages() == 1);

  std::string relay = "\x09";
  gossip::wire::write_map(relay, {{"DestName", "tester"}});
  cluster.world.block_on(listener.send("m0", relay + "\x05 answer")).value();
  cluster.world.run_for(1s);
  CHECK(std::ranges::count(cluster.drain(listener), "\x05 answer") == 1);
}

TEST_CASE("a Serf member refutes a leave intent, and outbids it when it leaves", "[once]") {
  serf_cluster cluster(1, 1);
  gossip::node listener = cluster.add_listener();
  const std::string forced = serf::encode(serf::intent{"m0", 40, true});
  cluster.world.block_on(listener.send("m0", forced)).value();
  cluster.world.run_for(3s);
  std::vector<std::string> heard = cluster.drain(listener);
  CHECK(std::ranges::count(heard, forced) == 0);
  CHECK(std::ranges::count(heard, serf::encode(serf::intent{"m0", 41})) > 0);

  cluster.world.block_on(cluster.hosts[0], cluster.nodes[0].leave());
  heard = cluster.drain(listener);
  CHECK(std::ranges::count(heard, serf::encode(serf::intent{"m0", 42, true})) > 0);
  CHECK(listener.members().size() == 1);
  CHECK(cluster.nodes[0].send_event({"late"}).error() == gossip_errc::stopped);
  CHECK(cluster.world.block_on(cluster.nodes[0].receive()).error() == gossip_errc::stopped);
}

TEST_CASE("Serf tags spread, and what is too long is refused at the call", "[once]") {
  serf_cluster cluster(1, 2);
  const auto tags_of_first = [&] {
    return gossip::parse_tags(cluster.nodes[1].base().members().at(0).meta).value();
  };
  CHECK(tags_of_first() == gossip::serf_tags{{"id", "m0"}});
  serf_node& first = cluster.nodes[0];
  first.set_tags({{"role", "db"}}).value();
  CHECK(first.set_tags({{"role", std::string(512, 'x')}}).error() == gossip_errc::meta_too_long);
  cluster.world.run_for(5s);
  CHECK(tags_of_first() == gossip::serf_tags{{"role", "db"}});

  CHECK(first.send_event({"n", std::string(482, 'x')}).error() == gossip_errc::message_too_long);
  CHECK(first.send_event({"n", std::string(481, 'x')}).has_value());
  CHECK(cluster.world.block_on(serf_node::start({.name = "n", .meta = "mine"})).error() ==
        std::errc::invalid_argument);
}
