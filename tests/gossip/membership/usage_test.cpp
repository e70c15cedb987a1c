// Starting, joining, messages and keys, in a simulated cluster.
#include "gossip/support/cluster.hpp"

#include <ringlet/net/error.hpp>
#include <ringlet/net/tcp.hpp>
#include <ringlet/random.hpp>

#include <set>
#include <stdexcept>

namespace {

namespace net = ringlet::net;
using gossip::change;
using gossip::gossip_errc;
using gossip::message_kind;
using gossip::node_options;
using test::cluster;
using test::seat;

constexpr std::size_t longest_reliable = gossip::node::longest_reliable_message;

gossip::key key_of(char filling) {
  return gossip::key::from_bytes(std::string(32, filling)).value();
}

void add_a_key(node_options& options) { options.keys = {key_of('a')}; }

/// Bytes that do not compress.
std::string noise(std::size_t size) {
  ringlet::random_generator random(size);
  std::string bytes(size, '\0');
  for (char& each : bytes) each = static_cast<char>(random());
  return bytes;
}

seat& add_loner(cluster& nodes, const cluster::adjustment& adjust = {}) {
  seat& added = nodes.add_seat();
  if (adjust) adjust(added.options);
  nodes.start(added).value();
  return added;
}

/// Listens where a node would, and gives each caller the same answer.
task<> impersonate(std::string answer) {
  auto listener = net::tcp_listener::bind(net::endpoint::any(7946)).value();
  for (;;) {
    net::tcp_stream caller = (co_await listener.accept()).value();
    (co_await caller.receive()).value();
    (co_await caller.send(answer)).value();
  }
}

}  // namespace

TEST_CASE("by default a node binds loopback, and any other address needs a key", "[once]") {
  cluster nodes(1, 0);
  seat& own = nodes.add_seat();
  const net::endpoint outside = own.options.bind;
  const auto outcome = [&](node_options options) {
    options.name = "own";
    own.options = std::move(options);
    return nodes.start(own).error();
  };
  const std::vector keys{key_of('a')};
  REQUIRE(!outcome({.name = {}}));
  CHECK(own->self().address == net::endpoint::loopback(7946));
  CHECK(!outcome({.name = {}, .bind = net::endpoint::loopback_v6(0)}));
  CHECK(!outcome({.name = {}, .bind = outside, .keys = keys}));
  CHECK(!outcome({.name = {}, .bind = outside, .allow_plaintext = true}));
  for (const node_options& unsafe : std::vector<node_options>{
           {.name = {}, .bind = outside},
           {.name = {}, .advertise = outside},
           {.name = {}, .bind = net::endpoint::any(0), .advertise = net::endpoint::loopback(0)},
           {.name = {}, .bind = outside, .keys = keys, .verify_incoming = false},
           {.name = {}, .bind = outside, .keys = keys, .verify_outgoing = false}})
    CHECK(outcome(unsafe) == gossip_errc::needs_key);
  CHECK(outcome({.name = {}, .bind = net::endpoint::any(0), .keys = keys}) ==
        gossip_errc::needs_address);
}

TEST_CASE("each bad option has its own error", "[once]") {
  cluster nodes(1, 0);
  const auto outcome = [&](const cluster::adjustment& spoil) {
    seat& own = nodes.add_seat();
    spoil(own.options);
    return nodes.start(own).error();
  };
  CHECK(outcome([](auto& bad) { bad.name.clear(); }) == gossip_errc::bad_name);
  CHECK(outcome([](auto& bad) { bad.name.resize(256); }) == gossip_errc::bad_name);
  CHECK(outcome([](auto& bad) { bad.label.resize(256); }) == gossip_errc::bad_label);
  CHECK(outcome([](auto& bad) { bad.meta.resize(513); }) == gossip_errc::meta_too_long);
  CHECK(outcome([](auto& bad) { bad.keys.assign(17, key_of('a')); }) == gossip_errc::too_many_keys);
  CHECK(outcome([](auto& bad) { bad.timing.probe_timeout = 1s; }) == gossip_errc::bad_timing);
  CHECK(outcome([](auto& bad) { bad.timing.gossip_nodes = 0; }) == gossip_errc::bad_timing);
  CHECK(outcome([](auto& bad) { bad.versions = {2, 5, 1}; }) == gossip_errc::bad_versions);
  CHECK(outcome([](auto& bad) { bad.event_capacity = 0; }) == gossip_errc::bad_event_capacity);
  CHECK(!outcome([](auto& good) { good.timing = gossip::profile::wan(); }));
  CHECK(!outcome([](auto& good) { good.timing = gossip::profile::local(); }));
}

TEST_CASE("the longest name, label and meta fit the gossip together", "[once]") {
  cluster nodes(1, 4, [](node_options& options) {
    add_a_key(options);
    options.name += noise(253);
    options.label = noise(255);
  });
  nodes.world.drop({nodes[1].host}, {nodes[2].host});
  CHECK(nodes[1]->set_meta(noise(513)).error() == gossip_errc::meta_too_long);
  nodes[1]->set_meta(noise(512)).value();
  REQUIRE(nodes.converges(2s));
  CHECK(nodes.count(change::updated) == 4);
}

TEST_CASE("members work over IPv6", "[once]") {
  cluster nodes(1, 0);
  for (int i = 0; i < 4; ++i) {
    seat& added = nodes.add_seat();
    added.options.bind = net::endpoint::parse(added.host.address_v6(), 7946).value();
    nodes.start(added).value();
    if (i > 0) REQUIRE(nodes.join(added, {nodes[0].host.address_v6()}).value() == 1);
  }
  REQUIRE(nodes.converges(1s));
  CHECK(nodes[0]->members().at(3).address.is_v6());
  nodes[3].host.crash();
  REQUIRE(nodes.converges(3s));
}

TEST_CASE("a node that binds every address is known by the one that it advertises", "[once]") {
  const net::endpoint every = GENERATE(net::endpoint::any(0), net::endpoint::any_v6(0));
  cluster nodes(1, 4, [&](node_options& options) {
    options.advertise = options.bind.with_port(0);
    options.bind = every;
  });
  const net::endpoint known = nodes[0]->members().at(1).address;
  CHECK(known.address() == nodes[1].host.address());
  CHECK(known.port() != 0);
  nodes.world.run_for(1min);
  CHECK(nodes.agrees());
  CHECK(nodes[0]->stats().health == 0);
}

TEST_CASE("a join tries every seed and address, and is not held up by a silent one", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    cluster nodes(seed, 2);
    seat& apart = add_loner(nodes);
    const seat& silent = nodes.add_seat();
    silent.host.power_off();
    seat& own = add_loner(nodes);
    nodes.world.set_name("seeds", {nodes[0].host, apart.host, silent.host, own.host});

    const auto began = nodes.world.elapsed();
    const auto joined = nodes.join(own, {"seeds", " n1:7946\n", "nowhere", "n1:1"});
    REQUIRE(joined.value() >= 3);
    REQUIRE(nodes.world.elapsed() - began < 1s);
    REQUIRE(nodes.converges(5s));
  });
}

TEST_CASE("a join keeps trying until its seed has a name and has started", "[once]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    cluster nodes(seed, 1);
    auto joining = nodes[0].host.spawn(nodes[0]->join({"n1"}));
    nodes.world.run_for(5s);
    seat& late = nodes.add_seat();
    nodes.world.run_for(5s);
    nodes.start(late).value();
    const auto joined = nodes.world.wait_for(std::move(joining));
    REQUIRE(joined.value() == 1);
    REQUIRE(nodes.converges(1s));
  });
}

TEST_CASE("one hang-up does not end a join that has been trying for long", "[once]") {
  cluster all(1, 1);
  seat& seed = all.add_seat();
  auto joining = all[0].host.spawn(all[0]->join({seed.host.name()}));
  all.world.run_for(10s);
  all.run(seed, []() -> task<> {
    auto listener = net::tcp_listener::bind(net::endpoint::any(7946)).value();
    (co_await listener.accept()).value().close();
  });
  all.world.run_for(10ms);
  all.start(seed).value();
  const auto joined = all.world.wait_for(std::move(joining));
  CHECK(joined.value() == 1);
}

TEST_CASE("a join that reaches no seed says why", "[once]") {
  cluster nodes(1, 1);
  seat& own = nodes[0];
  const seat& other = nodes.add_seat();
  const std::string& address = other.host.address();
  CHECK(nodes.join(own, {}).error() == gossip_errc::no_seeds);
  CHECK(nodes.join(own, {own.host.address()}).error() == gossip_errc::no_seeds);
  CHECK(nodes.join(own, {"n1:port"}).error() == net::host_port::parse("n1:port").error());
  CHECK(nodes.join(own, {"nowhere"}).error() ==
        nodes.run(own, net::tcp_stream::connect("nowhere:1")).error());
  CHECK(nodes.join(own, {address}).error() == std::errc::connection_refused);

  for (const auto& [answer, expected] : std::vector<std::pair<std::string, gossip_errc>>{
           {"HTTP/1.1 400 Bad Request\r\n\r\n", gossip_errc::malformed},
           {"\x0d\x81\xa5"
            "Error\xa2no",
            gossip_errc::peer_failed},
           {"\x06\x83", gossip_errc::no_answer}}) {
    const auto impostor = other.host.spawn(impersonate(answer));
    CHECK(nodes.join(own, {address}).error() == expected);
    other.host.restart();
  }

  other.host.power_off();
  CHECK(nodes.join(own, {address}).error() == std::errc::timed_out);
  auto joining = own.host.spawn(own->join({address}, ringlet::delay::forever()));
  nodes.world.run_for(1min);
  nodes.run(own, own->leave());
  const auto abandoned = nodes.world.wait_for(std::move(joining));
  CHECK(abandoned.error() == gossip_errc::stopped);
}

TEST_CASE("a join with the wrong settings names them, without waiting out its patience", "[once]") {
  const auto outcome = [](const cluster::adjustment& theirs, const cluster::adjustment& ours) {
    cluster nodes(1, 0);
    seat& seed = add_loner(nodes, theirs);
    seat& own = add_loner(nodes, ours);
    const std::error_code error = nodes.join(own, {"n0"}, ringlet::delay::forever()).error();
    nodes.world.run_for(1min);
    CHECK(seed->members().size() + own->members().size() == 2);
    return error;
  };
  const auto label = [](node_options& options) { options.label = "blue"; };
  CHECK(outcome(add_a_key, {}) == gossip_errc::peer_encrypts);
  CHECK(outcome({}, add_a_key) == gossip_errc::peer_is_plaintext);
  CHECK(outcome(add_a_key, [](auto& ours) { ours.keys = {key_of('b')}; }) ==
        gossip_errc::wrong_key);
  CHECK(outcome(label, {}) == gossip_errc::no_answer);
  CHECK(outcome({}, label) == gossip_errc::no_answer);
  CHECK(outcome([](auto& theirs) { theirs.versions = {2, 5, 4}; }, {}) ==
        gossip_errc::incompatible_versions);
}

TEST_CASE("either side can veto a join, and then neither knows the other", "[once]") {
  const bool by_seed = GENERATE(false, true);
  const std::string vetoed = by_seed ? "n3" : "n1";
  cluster nodes(1, 3, [&](node_options& options) {
    if (options.name != (by_seed ? "n0" : "n3")) return;
    options.accept_join = [&](std::span<const gossip::member> others) {
      return std::ranges::count(others, vetoed, &gossip::member::name) == 0;
    };
  });
  seat& own = add_loner(nodes);
  CHECK(nodes.join(own, {"n0"}).error() == gossip_errc::join_refused);
  nodes.world.run_for(2min);
  CHECK(own.events.empty());
  CHECK(nodes.count(change::joined, "n3") == 0);
}

TEST_CASE("a member that a node does not accept stays out, however it is heard of", "[once]") {
  const bool throws = GENERATE(false, true);
  const std::string seed = GENERATE("n0", "n1");
  const test::captured_log log;
  const auto shun_n3 = [&](node_options& options) {
    options.accept_member = [&](const gossip::member& other) {
      if (other.name == "n3" && throws) throw std::runtime_error("who is that");
      return other.name != "n3";
    };
  };
  cluster nodes(1, 3, [&](node_options& options) {
    if (options.name == "n0") shun_n3(options);
  });
  nodes.join(add_loner(nodes), {seed}).value();
  nodes.join(add_loner(nodes, shun_n3), {"n3"}).value();
  nodes.world.run_for(2min);
  for (const std::size_t picky : {0, 4}) {
    CHECK(nodes[picky].count(change::joined, "n3") == 0);
    CHECK(nodes[picky]->members().size() == 4);
  }
  CHECK(nodes[1].lists("n3"));
  CHECK(nodes.count(change::failed) == 0);
  CHECK(log.lines().empty() == !throws);
}

TEST_CASE("messages arrive untouched by datagram, stream and queue", "[once]") {
  const bool is_encrypted = GENERATE(false, true);
  cluster nodes(1, 2, is_encrypted ? add_a_key : cluster::adjustment());
  seat& from = nodes[0];
  const std::size_t longest = from->longest_datagram();
  for (const std::string& payload : {std::string(1, '\0'), std::string("\x07\x09\x0c\xf4"),
                                     std::string(longest, 'a'), noise(longest)}) {
    const auto only = [&](message_kind kind) {
      nodes.world.run_for(2s);
      const std::vector<gossip::message> arrived = nodes.take_messages(nodes[1]);
      return !arrived.empty() && std::ranges::all_of(arrived, [&](const gossip::message& each) {
        return each.kind == kind && each.payload == payload;
      });
    };
    nodes.run(from, from->send("n1", payload)).value();
    CHECK(only(message_kind::datagram));
    nodes.run(from, from->send_reliable("n1", payload)).value();
    CHECK(only(message_kind::stream));
    from->queue_broadcast(payload).value();
    CHECK(only(message_kind::datagram));
  }
}

TEST_CASE("broadcasts of equal length do not overwrite each other", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    cluster nodes(seed, 4);
    for (int i = 100; i < 400; ++i) {
      nodes[0]->queue_broadcast(std::to_string(i)).value();
      if (i % 7 == 0) nodes.world.run_for(150ms);
    }
    nodes.world.run_for(5s);
    REQUIRE(nodes[0]->stats().queued_broadcasts == 0);
    std::multiset<std::string> arrived;
    for (seat& each : nodes)
      for (gossip::message& one : nodes.take_messages(each)) arrived.insert(std::move(one.payload));
    for (int i = 100; i < 400; ++i) REQUIRE(arrived.count(std::to_string(i)) == 4);
  });
}

TEST_CASE("a message that is one byte over a limit is an error at the call", "[once]") {
  cluster nodes(1, 2);
  seat& own = nodes[0];
  const std::string too_long(own->longest_datagram() + 1, 'a');
  CHECK(own->queue_broadcast(too_long).error() == gossip_errc::message_too_long);
  CHECK(nodes.run(own, own->send("n1", too_long)).error() == gossip_errc::message_too_long);
  CHECK(nodes.run(own, own->send_reliable("n1", std::string(longest_reliable + 1, 'a'))).error() ==
        gossip_errc::message_too_long);
  CHECK(nodes.run(own, own->send("n1", "")).error() == gossip_errc::empty_message);
  CHECK(nodes.run(own, own->send_reliable("n2", "a")).error() == gossip_errc::unknown_member);
  for (int i = 0; i < 4096; ++i) own->queue_broadcast("a").value();
  CHECK(own->queue_broadcast("a").error() == gossip_errc::queue_full);
}

TEST_CASE("what would not fit an encrypted frame is refused by its sender", "[once]") {
  const test::captured_log log;
  cluster nodes(1, 2, [](node_options& options) {
    add_a_key(options);
    options.compress = false;
    if (options.name == "n0")
      options.local_state = [](bool) { return std::string(longest_reliable, 'a'); };
  });
  CHECK(log.lines().size() == 1);
  seat& own = nodes[0];
  CHECK(nodes.run(own, own->send_reliable("n1", std::string(longest_reliable, 'a'))).error() ==
        gossip_errc::message_too_long);
  CHECK(nodes.run(own, own->send_reliable("n1", std::string(longest_reliable - 1024, 'a'))));
}

TEST_CASE("a full inbox drops datagrams and says so, and makes streams wait", "[once]") {
  cluster nodes(1, 2);
  seat& from = nodes[0];
  seat& to = nodes[1];
  for (int i = 0; i < 4100; ++i) {
    nodes.run(from, from->send("n1", "a")).value();
    nodes.world.run_for(1ms);
  }
  CHECK(to->stats().dropped_messages == 4);
  CHECK(!nodes.run(from, from->send_reliable("n1", "given up")));
  nodes.world.run_for(1s);
  auto waiting = from.host.spawn(from->send_reliable("n1", "patient"));
  nodes.world.run_for(5s);
  CHECK(!waiting.is_finished());
  CHECK(nodes.agrees());

  CHECK(nodes.run(to, to->receive()).error() == ringlet::errc::lagged);
  const std::vector<gossip::message> kept = nodes.take_messages(to);
  REQUIRE(kept.size() == 4097);
  CHECK(kept.back().payload == "patient");
  const auto sent = nodes.world.wait_for(std::move(waiting));
  CHECK(sent);
}

TEST_CASE("local state crosses both ways, in a join and afterwards", "[once]") {
  cluster nodes(1, 2, [](node_options& options) {
    options.local_state = [name = options.name](bool joining) {
      return name + (joining ? " joins" : " stays");
    };
  });
  nodes.world.run_for(31s);
  for (const std::size_t i : {0, 1}) {
    const std::string& other = nodes[1 - i].options.name;
    const std::vector<gossip::message> arrived = nodes.take_messages(nodes[i]);
    REQUIRE(arrived.size() >= 3);
    CHECK(arrived.front().kind == message_kind::join_state);
    CHECK(arrived.front().payload == other + " joins");
    CHECK(arrived.back().kind == message_kind::state);
    CHECK(arrived.back().payload == other + " stays");
  }
}

TEST_CASE("a local state that throws is reported, and the node goes on", "[once]") {
  const test::captured_log log;
  cluster nodes(1, 3, [](node_options& options) {
    options.local_state = [](bool joining) {
      return joining ? std::string() : throw std::runtime_error("no state");
    };
  });
  nodes.world.run_for(1min);
  CHECK(nodes[0].is_running());
  CHECK(nodes.agrees());
  CHECK(!log.lines().empty());
}

TEST_CASE("no callback comes after a stop, even from an exchange that was under way", "[once]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    bool has_stopped = false;
    int late_calls = 0;
    cluster all(seed, 1, [&](node_options& options) {
      if (options.name != "n0") return;
      options.local_state = [&](bool /*joining*/) {
        late_calls += has_stopped ? 1 : 0;
        return std::string();
      };
      options.accept_join = [&](std::span<const gossip::member> /*others*/) {
        all[0]->stop();
        return has_stopped = true;
      };
    });
    seat& joiner = all.add_seat();
    all.start(joiner).value();
    static_cast<void>(all.join(joiner, {"n0"}, 0s));
    REQUIRE(has_stopped);
    REQUIRE(late_calls == 0);
  });
}

TEST_CASE("keys rotate while the cluster runs, and no packet is refused", "[once]") {
  sim::for_each_seed(3, [](std::uint64_t seed) {
    cluster nodes(seed, 5, add_a_key);
    for (const auto& [step, which] :
         {std::pair(&gossip::node::add_key, 'b'), std::pair(&gossip::node::use_key, 'b'),
          std::pair(&gossip::node::remove_key, 'a')}) {
      for (seat& each : nodes) {
        std::invoke(step, each.operator->(), key_of(which)).value();
        nodes.world.run_for(10s);
      }
    }
    for (seat& each : nodes) REQUIRE(each->stats().invalid_inputs == 0);
    REQUIRE(nodes.count(change::failed) == 0);
    REQUIRE(nodes.join(add_loner(nodes), {"n0"}).error() == gossip_errc::wrong_key);
  });
}

TEST_CASE("a key ring refuses what would break it", "[once]") {
  cluster nodes(1, 1);
  CHECK(nodes[0]->add_key(key_of('a')).error() == gossip_errc::no_key_ring);
  seat& own = add_loner(nodes, add_a_key);
  CHECK(own->use_key(key_of('b')).error() == gossip_errc::unknown_key);
  CHECK(own->remove_key(key_of('b')).error() == gossip_errc::unknown_key);
  CHECK(own->remove_key(key_of('a')).error() == gossip_errc::key_in_use);
  for (char each = 'a'; each < 'a' + 16; ++each) own->add_key(key_of(each)).value();
  CHECK(own->add_key(key_of('z')).error() == gossip_errc::too_many_keys);
}

TEST_CASE("a cluster moves from plaintext to a key by three rolling restarts", "[once]") {
  sim::for_each_seed(3, [](std::uint64_t seed) {
    cluster nodes(seed, 4);
    for (int stage = 0; stage < 3; ++stage) {
      for (std::size_t i = 0; i < 4; ++i) {
        seat& each = nodes[i];
        nodes.run(each, each->leave());
        add_a_key(each.options);
        each.options.verify_outgoing = stage >= 1;
        each.options.verify_incoming = stage >= 2;
        nodes.restart(each, nodes[(i + 1) % 4]);
        nodes.world.run_for(10s);
        REQUIRE(nodes.agrees());
        REQUIRE(each->stats().invalid_inputs == 0);
      }
    }
    REQUIRE(nodes.count(change::failed) == 0);
    REQUIRE(nodes.join(add_loner(nodes), {"n0"}).error() == gossip_errc::peer_encrypts);
  });
}
