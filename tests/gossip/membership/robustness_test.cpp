// Bad input, the classes that decide, and nodes on real threads and loopback.
#include "extensions/bytes.hpp"
#include "extensions/extension.hpp"
#include "gossip/support/cluster.hpp"
#include "membership/membership.hpp"
#include "wire/compression.hpp"
#include "wire/envelope.hpp"

#include <ringlet/net/tcp.hpp>
#include <ringlet/net/udp.hpp>

#include <map>

namespace {

namespace net = ringlet::net;
namespace wire = gossip::wire;
using gossip::change;
using gossip::gossip_errc;
using ringlet::clock;
using test::cluster;

std::string bomb(std::string message) {
  wire::compress(message);
  return message;
}

/// Sends `bytes`, and then waits for the node to hang up, unless it `hangs_up` itself.
task<> call(net::endpoint node, std::string bytes, bool hangs_up) {
  net::tcp_stream stream = (co_await net::tcp_stream::connect(node)).value();
  std::ignore = co_await stream.send(bytes);
  while (!hangs_up) {
    const auto answer = co_await stream.receive();
    hangs_up = !answer || answer->empty();
  }
}

task<> drip(net::endpoint node, std::string bytes) {
  net::tcp_stream stream = (co_await net::tcp_stream::connect(node)).value();
  for (const char& each : bytes) {
    if (!co_await stream.send(std::string_view(&each, 1))) co_return;
    co_await ringlet::sleep_for(1s);
  }
}

/// Quick gossip and probes, but a suspicion that no loaded machine lets run out.
gossip::node_options on_loopback(std::string name, std::uint16_t port = 0) {
  return {.name = std::move(name),
          .bind = net::endpoint::loopback(port),
          .keys = {gossip::key::from_bytes(std::string(16, 'a')).value()},
          .timing = {.probe_interval = 40ms,
                     .probe_timeout = 20ms,
                     .suspicion_multiplier = 500,
                     .gossip_interval = 5ms,
                     .push_pull_interval = 100ms,
                     .stream_timeout = 60s}};
}

task<std::vector<gossip::node>> start_on_loopback(std::size_t count) {
  std::vector<gossip::node> nodes;
  for (std::size_t i = 0; i < count; ++i) {
    nodes.push_back((co_await gossip::node::start(on_loopback(std::to_string(i)))).value());
    std::vector<std::string> seeds(1, nodes[0].self().address.to_string());
    if (i > 0) (co_await nodes[i].join(std::move(seeds))).value();
  }
  for (const gossip::node& each : nodes)
    co_await test::until([&] { return each.members().size() == count; });
  co_return nodes;
}

task<gossip::member_event> next_event(gossip::subscription& changes) {
  co_return (co_await changes.events.receive()).value();
}

task<> send_many(gossip::node& from, int count) {
  for (int i = 0; i < count; ++i) {
    (co_await from.send_reliable("1", "stream")).value();
    (co_await from.send("2", "datagram")).value();
  }
}

task<> receive_many(gossip::node& at, int count) {
  for (int i = 0; i < count; ++i) (co_await at.receive()).value();
}

void call_from_thread(gossip::node& node, char own) {
  const gossip::key added = gossip::key::from_bytes(std::string(16, own)).value();
  for (int i = 0; i < 50; ++i) {
    node.set_meta(own + std::to_string(i)).value();
    node.add_key(added).value();
    node.subscribe();
    node.stats();
    node.remove_key(added).value();
  }
}

task<> compute_until(const std::atomic<bool>& is_over) {
  while (!is_over) {
    for (const auto end = clock::now() + 1ms; clock::now() < end;) {
    }
    co_await ringlet::yield();
  }
}

}  // namespace

TEST_CASE("bad datagrams are counted, and the node goes on", "[once]") {
  cluster nodes(1, 3);
  const std::string ping = wire::encode(wire::ping{1, "n0"});
  const wire::address place = wire::address::of(nodes[1].options.bind);
  const std::string long_text(600, 'a');
  std::string nested = ping;
  for (int i = 0; i < 20; ++i) nested.insert(0, {7, 1, 0, static_cast<char>(nested.size())});

  auto socket = net::udp_socket::bind(net::endpoint::any(0)).value();
  std::uint64_t sent = 0;
  for (const std::string& bad : {
           std::string(),
           std::string("garbage"),
           ping.substr(0, ping.size() - 1),
           nested,
           bomb("\x08" + std::string(1 << 20, 'a')),
           wire::envelope({.keys = {gossip::key::generate()}}).seal_datagram(ping, false),
           wire::envelope({.label = "other"}).seal_datagram(ping, false),
           wire::encode(wire::indirect_ping{1, {}, "n1"}),
           wire::encode(wire::alive{1, "", place, {}, {1, 5, 2}}),
           wire::encode(wire::alive{1, "new", place, long_text, {1, 5, 2}}),
           wire::encode(wire::alive{1, "new", place, {}, {0, 0, 0}}),
           wire::encode(wire::suspect{{1, long_text, "n1"}}),
           wire::encode(wire::dead{{1, "n1", long_text}}),
       }) {
    nodes.world.block_on(socket.send_to(bad, nodes[0].options.bind)).value();
    nodes.world.run_for(1s);
    REQUIRE(nodes[0]->stats().invalid_inputs == ++sent);
  }
  CHECK(nodes.agrees());
  CHECK(nodes.take_messages(nodes[0]).empty());
}

TEST_CASE("bad streams are counted and ended, and the node goes on", "[once]") {
  cluster nodes(1, 3);
  const std::string message = wire::encode_for_stream(wire::user{"a message"});
  const std::string truncated = message.substr(0, message.size() - 1);
  std::uint64_t sent = 0;
  for (const auto& [bad, hangs_up] : std::vector<std::pair<std::string, bool>>{
           {"GET / HTTP/1.1\r\n\r\n", false},
           {truncated, true},
           {truncated, false},
           {"\x08\x81\xaaUserMsgLen\xce\x7f\xff\xff\xff", false},
           {"\x06\x81\xa1x" + std::string(100'000, '\x91'), false},
           {bomb("\x08" + std::string((40 << 20) + 1, 'a')), false},
           {wire::encode_for_stream(wire::ack{1}), false},
           {wire::envelope({.keys = {gossip::key::generate()}}).seal_stream(wire::ping{}, true),
            false},
           {wire::envelope({.label = "other"}).seal_stream(wire::ping{}, true), false},
       }) {
    nodes.world.block_on(call(nodes[0].options.bind, bad, hangs_up));
    nodes.world.run_for(1s);
    REQUIRE(nodes[0]->stats().invalid_inputs == ++sent);
  }
  nodes.world.block_on(call(nodes[0].options.bind, "", true));  // A health check.
  nodes.world.run_for(1s);
  CHECK(nodes[0]->stats().invalid_inputs == sent);
  CHECK(nodes.agrees());
  CHECK(nodes.take_messages(nodes[0]).empty());
}

TEST_CASE("slow senders are cut off and counted, while others are served", "[once]") {
  cluster nodes(1, 3);
  const std::string message = wire::encode_for_stream(wire::user{std::string(1000, 'a')});
  for (int i = 0; i < 500; ++i)
    nodes.world.tester().spawn(drip(nodes[0].options.bind, message)).detach();
  nodes.world.run_for(2s);
  nodes.restart(nodes.add_seat(), nodes[0]);
  CHECK(nodes[0]->stats().invalid_inputs == 0);
  nodes.world.run_for(9s);
  CHECK(nodes[0]->stats().invalid_inputs == 500);
  CHECK(nodes.agrees());
}

TEST_CASE("a suspicion shortens with each new accuser, by Lifeguard's formula", "[once]") {
  const clock::time_point start(1h);
  const auto milliseconds_of = [&](const gossip::detail::suspicion& timer) {
    return std::chrono::round<std::chrono::milliseconds>(timer.deadline() - start).count();
  };
  gossip::detail::suspicion timer("a", 100, {}, start);
  CHECK(milliseconds_of(timer) == 48'000);
  CHECK(!timer.confirm("a", start));
  CHECK(timer.confirm("b", start + 1s));
  CHECK(milliseconds_of(timer) == 22'763);
  CHECK(!timer.confirm("b", start + 1s));
  CHECK(timer.confirm("c", start + 2s));
  CHECK(milliseconds_of(timer) == 8000);
  CHECK(!timer.confirm("d", start + 2s));

  CHECK(milliseconds_of({"a", 3, {}, start}) == 4000);  // There is nobody to confirm it.
  CHECK(milliseconds_of({"a", 4, {}, start}) == 24'000);
}

TEST_CASE("the queue sends the newest word on each subject its number of times", "[once]") {
  sim::for_each_seed(50, [](std::uint64_t seed) {
    ringlet::random_generator random(seed);
    gossip::detail::retransmit_queue queue;
    std::map<std::string, unsigned> owed;
    std::map<std::string, std::string> newest;
    const auto send_packet = [&] {
      wire::compound packet(200);
      queue.fill(packet);
      const std::string body = std::move(packet).finish();
      REQUIRE(body.size() <= 200);
      wire::opened_datagram opened;
      wire::envelope({}).open_datagram(body, opened);
      for (const wire::datagram_message& each : opened.messages) {
        const std::string payload(std::get<wire::user>(each).payload);
        if (--owed.at(payload) == 0) owed.erase(payload);
      }
      REQUIRE(queue.size() == owed.size());
    };
    for (int i = 0; i < 100; ++i) {
      const std::string subject(random.below(5), 's');
      const std::string payload = std::to_string(i) + std::string(random.below(100), '.');
      if (!subject.empty()) owed.erase(std::exchange(newest[subject], payload));
      owed[payload] = 1 + random.below(4);
      queue.push(subject, wire::encode(wire::user{payload}), owed[payload]);
      if (random.chance(0.5)) send_packet();
    }
    while (!queue.empty()) send_packet();
    REQUIRE(!queue.has_message_about("s"));
  });
}

TEST_CASE("news that comes faster than it is gossiped takes bounded memory", "[once]") {
  const wire::address place = wire::address::of(net::endpoint::loopback(1));
  const auto alive = [&](std::string_view name) {
    return wire::alive{1, name, place, {}, {1, 5, 2}};
  };
  gossip::detail::membership state({.name = "own"}, alive("own"), 1400,
                                   ringlet::random_generator(1));
  state.hear(alive("other"), gossip::detail::origin::hearsay, {});
  for (int i = 0; i < 25'000; ++i) {
    const std::string name = std::to_string(i);
    state.hear(alive(name), gossip::detail::origin::hearsay, {});
    state.hear(wire::dead{{1, name, name}}, {});
  }
  CHECK(state.table.departed.size() == 4096);
  CHECK(state.mail.news.size() == 16'384 + 4096);
}

TEST_CASE("members on loopback see each other join, change and leave") {
  test::run([]() -> task<> {
    std::vector<gossip::node> nodes = co_await start_on_loopback(3);
    gossip::subscription changes = nodes[0].subscribe();
    nodes[1].set_meta("new").value();
    const gossip::member_event update = co_await next_event(changes);
    CHECK(update.kind == change::updated);
    CHECK(update.subject.meta == "new");

    co_await nodes[2].leave();
    const gossip::member_event leave = co_await next_event(changes);
    CHECK(leave.kind == change::left);
    CHECK(leave.subject.name == "2");
  });
}

TEST_CASE("a stopped or destroyed node ends its calls and frees its port") {
  test::run([]() -> task<> {
    gossip::node node = (co_await gossip::node::start(on_loopback("own"))).value();
    const std::uint16_t port = node.self().address.port();
    for (int life = 0; life < 6; ++life) {
      auto receiving = ringlet::spawn(node.receive());
      gossip::subscription changes = node.subscribe();
      if (life % 2 == 0) {
        std::thread([&] { node.stop(); }).join();
        CHECK(node.set_meta("late").error() == gossip_errc::stopped);
        CHECK(node.queue_broadcast("late").error() == gossip_errc::stopped);
        co_await node.leave();
      } else {
        const gossip::node destroyed = std::move(node);
      }
      node = (co_await gossip::node::start(on_loopback("own", port))).value();
      const auto message = co_await std::move(receiving);
      const auto event = co_await changes.events.receive();
      CHECK(message.error() == gossip_errc::stopped);
      CHECK(event.error() == gossip_errc::stopped);
    }
  });
}

TEST_CASE("channels that stay open leave room for joins", "[once]") {
  cluster nodes(1, 2);
  std::string header;
  gossip::detail::put_number(header, gossip::detail::extensions_version);
  gossip::detail::put_number(header, static_cast<unsigned>(gossip::detail::service::state));
  gossip::detail::put_bytes(header, "n1");
  gossip::detail::put_number(header, 1);
  header += "n0";
  const std::string hello = wire::envelope({}).seal_stream(wire::extension{header}, true);
  for (int i = 0; i < 1100; ++i)
    nodes[1].host.spawn(call(nodes[0].options.bind, hello, false)).detach();
  nodes.world.run_for(1s);
  CHECK(nodes[0]->stats().invalid_inputs == 0);

  test::seat& late = nodes.add_seat();
  nodes.start(late).value();
  CHECK(nodes.run(late, ringlet::timeout(1s, late->join({"n0"}))).has_value());
}

TEST_CASE("a node may outlive its runtime") {
  std::vector<gossip::node> nodes = test::run(start_on_loopback(2));
  CHECK(nodes[0].set_meta("late").error() == gossip_errc::stopped);
  CHECK(nodes[0].subscribe().events.try_receive().error() == gossip_errc::stopped);
}

TEST_CASE("tasks and threads may call one node at once") {
  ringlet::runtime runtime(test::options());
  std::vector<gossip::node> nodes = runtime.block_on(start_on_loopback(3));
  std::vector<ringlet::join_handle<>> tasks;
  for (int i = 0; i < 3; ++i) {
    tasks.push_back(runtime.spawn(send_many(nodes[0], 20)));
    tasks.push_back(runtime.spawn(receive_many(nodes[1], 20)));
  }
  std::thread other([&] { call_from_thread(nodes[0], 'x'); });
  call_from_thread(nodes[0], 'y');
  other.join();
  for (auto& each : tasks) each.get();

  test::block_until([&] { return nodes[2].members().at(0).meta == nodes[0].self().meta; });
  CHECK(nodes[0].self().meta.ends_with("49"));
  CHECK(nodes[1].stats().invalid_inputs == 0);
}

TEST_CASE("a member whose workers are saturated keeps answering, and is not declared dead") {
  std::atomic<bool> is_over = false;
  ringlet::runtime calm(test::options(1));
  ringlet::runtime busy(test::options(2));
  std::vector<gossip::node> watchers = calm.block_on(start_on_loopback(2));
  gossip::node loaded = busy.block_on(gossip::node::start(on_loopback("loaded"))).value();
  gossip::subscription changes = watchers[0].subscribe();
  busy.block_on(loaded.join({watchers[0].self().address.to_string()})).value();

  // A task that had to wait its turn behind these would outwait the suspicion.
  std::vector<ringlet::join_handle<>> load(50'000);
  for (auto& each : load) each = busy.spawn(compute_until(is_over));
  const std::uint64_t before = loaded.stats().datagrams_sent;
  test::block_until([&] { return loaded.stats().datagrams_sent > before + 20; });
  test::block_until([&] { return !watchers[0].members().at(2).is_suspect; });
  is_over = true;
  for (auto& each : load) each.get();

  CHECK(changes.events.try_receive().value().kind == change::joined);
  CHECK(changes.events.try_receive().error() == ringlet::errc::channel_empty);
}
