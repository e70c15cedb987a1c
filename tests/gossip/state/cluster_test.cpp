#include "../support/cluster.hpp"

#include <ringlet/net/tcp_listener.hpp>
#include <ringlet/net/udp.hpp>

#include "extensions/bytes.hpp"
#include "extensions/state/codec.hpp"
#include "wire/encode.hpp"
#include "wire/envelope.hpp"

#include <algorithm>
#include <map>

namespace {

namespace replication = gossip::detail::replication;
using gossip::state_entry;
using entries = std::vector<state_entry>;
using test::cluster;
using test::seat;

entries read_all(gossip::state_reader& from) {
  entries all;
  while (auto next = from.try_receive()) all.push_back(std::move(*next));
  return all;
}

bool all_see(cluster& nodes, std::string_view owner, std::string_view key,
             std::optional<std::string_view> value, ringlet::delay limit) {
  const auto sees = [&](seat& each) {
    return !each.is_running() || each->get(owner, key) == value;
  };
  return nodes.world.run_until([&] { return std::ranges::all_of(nodes, sees); }, limit);
}

sim::traffic traffic_during(cluster& nodes, ringlet::delay length) {
  const sim::traffic before = nodes.world.traffic();
  nodes.world.run_for(length);
  const sim::traffic after = nodes.world.traffic();
  return {.datagrams_sent = after.datagrams_sent - before.datagrams_sent,
          .datagram_bytes = after.datagram_bytes - before.datagram_bytes,
          .connections = after.connections - before.connections};
}

/// Leaves the extensions as the only reason for a connection.
void without_exchanges(gossip::node_options& options) {
  options.timing.push_pull_interval = 24h;
  options.compress = false;
}

task<> send_raw(std::string packet, ringlet::net::endpoint to) {
  auto socket = ringlet::net::udp_socket::bind(ringlet::net::endpoint::any(0)).value();
  (co_await socket.send_to(packet, to)).value();
}

std::string from_member(std::string_view name, std::string_view payload) {
  std::string message = "\1\1";  // The extensions' version, and the service.
  gossip::detail::put_bytes(message, name);
  gossip::detail::put_number(message, 1);
  return message += payload;
}

task<> send_as(std::string_view name, std::string_view payload, ringlet::net::endpoint to) {
  return send_raw(gossip::wire::encode(gossip::wire::extension{from_member(name, payload)}), to);
}

std::string on_stream(std::string_view payload) {
  return gossip::wire::envelope({}).seal_stream(gossip::wire::extension{payload}, false);
}

/// Sends all of `bytes`, and waits for the other side to hang up.
task<> tell(ringlet::net::tcp_stream peer, std::string bytes) {
  std::ignore = co_await peer.send(bytes);
  for (;;)
    if (const auto next = co_await peer.receive(); !next || next->empty()) co_return;
}

TEST_CASE("state: changes reach everybody at once, and watchers see them", "[once]") {
  cluster nodes(1, 8);
  REQUIRE(nodes[0]->set("colour", "red"));
  REQUIRE(all_see(nodes, "n0", "colour", "red", 20ms));
  auto [before, changes] = nodes[1]->watch_state();
  CHECK(before == entries{{"n0", "colour", "red"}});

  REQUIRE(nodes[0]->set("colour", "red"));
  REQUIRE(nodes[0]->set("empty", ""));
  REQUIRE(nodes[0]->erase("absent"));
  REQUIRE(nodes[0]->erase("colour"));
  REQUIRE(nodes[1]->set("colour", "blue"));
  REQUIRE(all_see(nodes, "n0", "colour", std::nullopt, 300ms));
  CHECK(read_all(changes) ==
        entries{{"n1", "colour", "blue"}, {"n0", "empty", ""}, {"n0", "colour", {}}});

  nodes[1]->stop();
  CHECK(nodes[1]->set("k", "v").error() == gossip::gossip_errc::stopped);
  CHECK(nodes.run(nodes[1], changes.receive()).error() == gossip::gossip_errc::stopped);
  CHECK(nodes[1]->watch_state().changes.try_receive().error() == gossip::gossip_errc::stopped);
}

TEST_CASE("state: only a reader that is megabytes behind lags", "[once]") {
  cluster nodes(1, 1);
  auto slow = nodes[0]->watch_state().changes;
  auto fast = nodes[0]->watch_state().changes;
  CHECK(nodes.run(nodes[0], ringlet::timeout(1s, fast.receive())).error() == std::errc::timed_out);
  for (char c = 'a'; c <= 'p'; ++c) {
    REQUIRE(nodes[0]->set("k", std::string(gossip::state_limits::longest_value, c)));
    REQUIRE(read_all(fast).size() == 1);
  }
  CHECK(slow.try_receive().error() == ringlet::errc::lagged);
  const entries newest = read_all(slow);
  REQUIRE(newest.size() == 15);
  CHECK(newest.front().value.value_or("").starts_with('b'));
}

TEST_CASE("state: a large one syncs, also to a late joiner, and then costs nothing", "[once]") {
  cluster nodes(2, 7, without_exchanges);
  nodes.world.run_for(10s);
  const sim::traffic unused = traffic_during(nodes, 10s);
  CHECK(unused.datagrams_sent <= 7UL * 2 * 11);  // Pings and acks.

  const std::string large(std::size_t{1} << 20, 'x');
  for (int i = 0; i < 3'000; ++i) REQUIRE(nodes[0]->set(std::to_string(i), "v"));
  REQUIRE(nodes[0]->set("large", large));
  REQUIRE(all_see(nodes, "n0", "large", large, 2s));
  nodes.world.run_for(5s);
  const sim::traffic quiet = traffic_during(nodes, 10s);
  CHECK(quiet.connections == 0);
  CHECK(quiet.datagram_bytes - unused.datagram_bytes < 7UL * 10 * 40);

  nodes.restart(nodes.add_seat(), nodes[1]);
  REQUIRE(all_see(nodes, "n0", "large", large, 5s));
  CHECK(nodes[7]->watch_state().entries.size() == 3'001);
  for (seat& each : nodes) CHECK(each->stats().invalid_inputs == 0);
}

TEST_CASE("state: a restarted member's new state wins", "[once]") {
  cluster nodes(3, 5);
  for (int i = 0; i < 9; ++i) REQUIRE(nodes[0]->set("old", std::to_string(i)));
  REQUIRE(all_see(nodes, "n0", "old", "8", 1s));
  if (GENERATE(false, true)) {
    // As if that run's calendar had been far ahead.
    const replication::update ahead{{"n0", {UINT64_MAX / 4, 1}, 204}, 0, 0, {{1, "old", "9"}}};
    nodes.world.block_on(send_as("n0", encode(ahead), nodes[1]->self().address));
    nodes.world.run_for(1ms);
    REQUIRE(nodes[1]->get("n0", "old") == "9");
  }
  nodes.restart(nodes[0], nodes[1]);
  const bool is_empty = GENERATE(false, true);
  if (!is_empty) REQUIRE(nodes[0]->set("new", "1"));
  nodes.world.run_for(10s);
  const entries expected(is_empty ? 0 : 1, {"n0", "new", "1"});
  for (seat& each : nodes) CHECK(each->watch_state().entries == expected);
  CHECK(nodes.count(gossip::change::failed) == 0);
}

TEST_CASE("state: a false death takes it away, and the return brings it back", "[once]") {
  cluster nodes(4, 5);
  auto changes = nodes[1]->watch_state().changes;
  REQUIRE(nodes[0]->set("k", "v"));
  REQUIRE(all_see(nodes, "n0", "k", "v", 1s));
  nodes[0].host.pause();
  nodes.world.run_for(40s);
  CHECK(!nodes[1]->get("n0", "k"));
  nodes[0].host.resume();
  REQUIRE(all_see(nodes, "n0", "k", "v", 30s));
  CHECK(read_all(changes) == entries{{"n0", "k", "v"}, {"n0", "k", {}}, {"n0", "k", "v"}});
}

TEST_CASE("state: it gets round a firewall between two members", "[once]") {
  cluster nodes(5, 5);
  nodes.world.drop(nodes.hosts(1, 2), nodes.hosts(0, 1));
  const std::string value(5'000, 'x');
  REQUIRE(nodes[0]->set("k", value));
  REQUIRE(nodes[1]->set("k", value));
  CHECK(all_see(nodes, "n0", "k", value, 5s));
  CHECK(all_see(nodes, "n1", "k", value, 5s));
}

TEST_CASE("state: members that disagree about a third do not keep calling", "[once]") {
  cluster nodes(6, 3, [](gossip::node_options& options) {
    without_exchanges(options);
    // The first never probes, and so goes on counting a member that it does not hear of.
    if (options.name == "n0") options.timing.probe_interval = 1h;
  });
  REQUIRE(nodes[2]->set("k", "v"));
  REQUIRE(nodes[1]->set("k", "v"));
  REQUIRE(all_see(nodes, "n2", "k", "v", 1s));
  nodes[2].host.power_off();
  nodes.world.drop(nodes.hosts(1, 2), nodes.hosts(0, 1));
  const std::string farewell = gossip::wire::encode(gossip::wire::dead{{UINT32_MAX, "n2", "n2"}});
  nodes.world.block_on(send_raw(farewell, nodes[1]->self().address));
  nodes.world.run_for(3s);
  nodes.world.heal();
  nodes.world.run_for(10s);
  CHECK(traffic_during(nodes, 20s).connections == 0);
  CHECK(nodes[0]->get("n2", "k") == "v");
  CHECK(!nodes[1]->get("n2", "k"));
}

TEST_CASE("state: members come and go, and nothing of them stays", "[once]") {
  cluster nodes(7, 3, without_exchanges);
  auto changes = nodes[0]->watch_state().changes;
  seat& visitor = nodes.add_seat();
  for (int i = 0; i < 40; ++i) {
    const std::string name = visitor.options.name = "visitor" + std::to_string(i);
    nodes.restart(visitor, nodes[i % 3]);
    REQUIRE(visitor->set("k", "v"));
    REQUIRE(all_see(nodes, name, "k", "v", 5s));
    nodes.run(visitor, visitor->leave());
    nodes.world.run_for(100ms);
    REQUIRE(read_all(changes) == entries{{name, "k", "v"}, {name, "k", {}}});
  }
  nodes.world.run_for(60s);
  CHECK(read_all(changes).empty());
  CHECK(traffic_during(nodes, 10s).datagrams_sent <= 3UL * 2 * 11);  // Pings and acks.
}

TEST_CASE("state: datagrams that are malformed or speak for another are counted", "[once]") {
  cluster nodes(8, 3);
  const replication::update of_another{{"n2", {1, 1}, 202}, 0, 0, {{1, "k", "v"}}};
  const replication::update understated{{"n1", {1, 1}, 0}, 0, 0, {{1, "k", "v"}}};
  for (const std::string& each : {std::string("junk"), encode(of_another), encode(understated),
                                  encode(replication::survey{})})
    nodes.world.block_on(send_as("n1", each, nodes[0]->self().address));
  nodes.world.run_for(1s);
  CHECK(nodes[0]->stats().invalid_inputs == 4);
  CHECK(nodes[0]->watch_state().entries.empty());
}

TEST_CASE("state: a caller that sends nonsense or nothing is hung up on", "[once]") {
  cluster nodes(9, 2);
  const std::string hello = on_stream(from_member("n1", "n0"));
  for (const std::string& rest :
       {on_stream("junk"), on_stream(encode(replication::finish{})), std::string()}) {
    auto peer = nodes.world.block_on(ringlet::net::tcp_stream::connect("n0:7946")).value();
    const ringlet::result<> ended =
        nodes.world.block_on(ringlet::timeout(11s, tell(std::move(peer), hello + rest)));
    CHECK(ended);
  }
  CHECK(nodes[0]->stats().invalid_inputs == 2);
}

task<> answer_once(std::string bytes) {
  auto listener = ringlet::net::tcp_listener::bind(ringlet::net::endpoint::any(7946)).value();
  co_await tell((co_await listener.accept()).value(), std::move(bytes));
}

TEST_CASE("state: an update that is malformed or has no end is dropped", "[once]") {
  cluster nodes(10, 2, [](gossip::node_options& options) { options.timing.probe_interval = 1h; });
  const bool has_end = GENERATE(false, true);
  const std::string filler(replication::longest_piece, 'x');
  const std::string part = on_stream(encode(replication::piece{has_end, filler}));
  std::string answer = part;
  for (std::size_t size = 0; !has_end && size <= replication::heaviest_update;
       size += filler.size())
    answer += part;

  nodes[1].host.restart();
  auto impostor = nodes[1].host.spawn(answer_once(std::move(answer)));
  const replication::notice news{{"n1", {1, 1}, 202}};
  nodes.world.block_on(send_as("n1", encode(news), nodes[0]->self().address));
  nodes.world.wait_for(std::move(impostor));
  CHECK(nodes[0]->stats().invalid_inputs == 1);
  CHECK(nodes[0]->watch_state().entries.empty());
}

/// Writes and breaks things at random, and knows what every member should end up with.
class ordeal {
 public:
  explicit ordeal(std::uint64_t seed) : nodes_(seed, 6), random_(seed) {
    for (seat& each : nodes_) watch(each);
    nodes_.world.set_links({.jitter = 5ms,
                            .loss = 0.15,
                            .duplication = 0.1,
                            .reordering = 0.2,
                            .short_transfers = 0.2,
                            .resets = 0.01});
  }

  void step() {
    for (int i = 0; i < 4; ++i) write(any());
    disturb(any(), any());
    nodes_.world.run_for(std::chrono::milliseconds(random_.below(3'000)));
  }

  void finish() {
    nodes_.world.heal();
    nodes_.world.set_links({.loss = 0.02});
    for (seat& each : nodes_) each.host.resume();
    for (seat& each : nodes_)
      if (each.is_running() && &each != &nodes_[0]) REQUIRE(nodes_.join(each, {"n0"}));
    REQUIRE(nodes_.converges(300s));
    const auto is_right = [&](seat& each) {
      return !each.is_running() || each->watch_state().entries == flatten(truth_);
    };
    REQUIRE(nodes_.world.run_until([&] { return std::ranges::all_of(nodes_, is_right); }, 30s, 1s));
    for (seat& each : nodes_)
      if (each.is_running()) REQUIRE(replay(readers_[each.options.name]) == flatten(truth_));
  }

 private:
  using picture = std::map<std::string, std::map<std::string, std::string>>;

  static entries flatten(const picture& all) {
    entries flat;
    for (const auto& [owner, keys] : all)
      for (const auto& [key, value] : keys) flat.push_back({owner, key, value});
    return flat;
  }

  static entries replay(gossip::state_reader& changes) {
    picture seen;
    for (const auto& [owner, key, value] : read_all(changes)) {
      if (value) seen[owner][key] = *value;
      if (!value) REQUIRE(seen[owner].erase(key) == 1);
    }
    return flatten(seen);
  }

  seat& any() { return nodes_[random_.below(nodes_.size())]; }
  void watch(seat& who) { readers_[who.options.name] = who->watch_state().changes; }

  void write(seat& who) {
    if (!who.is_running()) return;
    // A burst deletes more than the tombstones remember.
    for (int left = random_.chance(0.1) ? 300 : 1; left > 0; --left) {
      const std::string key = std::to_string(random_.below(left > 1 ? 1'000 : 8));
      const std::string value = std::to_string(random_()) +
                                std::string(left == 1 && random_.chance(0.2) ? 3'000 : 0, 'x');
      REQUIRE(who->set(key, value));
      truth_[who.options.name][key] = value;
      if (!random_.chance(left > 1 ? 0.9 : 0.3)) continue;
      REQUIRE(who->erase(key));
      truth_[who.options.name].erase(key);
    }
  }

  void start(seat& who) {
    truth_.erase(who.options.name);
    REQUIRE(nodes_.start(who));
    watch(who);
    std::ignore = nodes_.join(who, {"n0", "n1"}, 1s);
  }

  void end(seat& who, std::uint64_t how) {
    truth_.erase(who.options.name);
    who.host.resume();
    if (how == 0) who.host.crash();
    if (how == 1) who.host.power_off();
    if (how == 2) nodes_.run(who, who->leave());
  }

  /// The first member never ends, so that the others have a seed.
  void disturb(seat& one, seat& other) {
    const std::uint64_t fault = random_.below(14);
    const bool may_end = &one != &nodes_[0];
    if (!one.is_running() || (fault == 3 && may_end)) {
      start(one);
    } else if (fault < 3 && may_end) {
      end(one, fault);
    } else if (fault == 4) {
      start(nodes_.add_seat());
    } else if (fault == 5) {
      one.host.pause();
    } else if (fault == 6) {
      one.host.set_clock_rate(0.8 + (0.4 * random_.fraction()));
    } else if (fault == 7) {
      nodes_.world.partition(nodes_.hosts(0, 3), nodes_.hosts(3, nodes_.size()));
    } else if (fault < 10 && &one != &other) {
      nodes_.world.drop({one.host}, {other.host});
    } else if (fault == 10) {
      nodes_.world.heal();
    } else {
      for (seat& each : nodes_) each.host.resume();
    }
  }

  cluster nodes_;
  ringlet::random_generator random_;
  picture truth_;
  std::map<std::string, gossip::state_reader> readers_;
};

TEST_CASE("state: after every kind of fault, all members hold the truth", "[once]") {
  sim::for_each_seed(20, [](std::uint64_t seed) {
    ordeal run(seed);
    for (int i = 0; i < 50; ++i) run.step();
    run.finish();
  });
}

task<> write_and_await(gossip::node& writer, gossip::node& reader, std::string key) {
  const std::string owner = writer.self().name;
  const state_entry last{owner, key, std::string(200'000, 'x')};
  gossip::state_reader changes = reader.watch_state().changes;
  for (int i = 0; i < 20; ++i) {
    writer.set(key, std::to_string(i)).value();
    writer.erase(key).value();
    co_await ringlet::yield();
  }
  writer.set(key, last.value.value_or("")).value();
  for (state_entry seen; seen != last;) seen = (co_await changes.receive()).value();
}

task<gossip::node> start_on_loopback(std::string name) {
  gossip::node_options options{.name = std::move(name),
                               .bind = ringlet::net::endpoint::loopback(0)};
  options.timing.gossip_interval = 10ms;
  co_return (co_await gossip::node::start(options)).value();
}

TEST_CASE("state: several tasks write and watch at once") {
  test::run([]() -> task<> {
    gossip::node a = co_await start_on_loopback("a");
    gossip::node b = co_await start_on_loopback("b");
    const std::vector<std::string> seeds{a.self().address.to_string()};
    (co_await b.join(seeds)).value();
    co_await ringlet::when_all(write_and_await(a, b, "1"), write_and_await(a, b, "2"),
                               write_and_await(b, a, "1"), write_and_await(b, a, "2"));
    CHECK(a.watch_state().entries.size() == 4);
    CHECK((a.watch_state().entries == b.watch_state().entries));
  });
}

}  // namespace
