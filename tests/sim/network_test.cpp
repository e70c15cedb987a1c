// What loopback cannot show, and so the conformance suite leaves out: links, obstacles and TCP's
// timers.
#include <ringlet/net/udp.hpp>
#include <ringlet/simulation.hpp>

#include "support/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

using namespace ringlet;
using net::endpoint;
using net::tcp_stream;

namespace {

constexpr std::uint16_t port = 7;

endpoint port_of(sim::host where) { return endpoint::parse(where.address(), port).value(); }

task<net::udp_socket> bind_udp() { co_return net::udp_socket::bind(endpoint::any(port)).value(); }
task<net::tcp_listener> bind_tcp() {
  co_return net::tcp_listener::bind(endpoint::any_v6(port)).value();
}

struct arrival {
  int number;
  clock::duration took;
};

/// The tester is one end, and `server` the other.
struct two_hosts {
  explicit two_hosts(std::uint64_t seed, const sim::link& both_ways = {}) : world(seed) {
    world.set_links(both_ways);
  }

  task<test::connection> connect() const {
    net::tcp_listener listener = co_await server.spawn(bind_tcp());
    tcp_stream near = (co_await tcp_stream::connect(port_of(server))).value();
    co_return {std::move(near), (co_await server.spawn(listener.accept())).value()};
  }

  /// Sends numbered datagrams, one every 10 microseconds.
  std::vector<arrival> burst(int count) {
    std::vector<clock::duration> sent_at;
    std::vector<arrival> arrivals;
    const auto receive = [&]() -> task<> {
      net::udp_socket socket = co_await bind_udp();
      std::array<char, 8> memory{};
      while (const auto got = co_await timeout(1s, socket.receive(memory))) {
        const int number = std::stoi(std::string(got->text()));
        arrivals.push_back({number, world.elapsed() - sent_at.at(number)});
      }
    };
    auto receiver = server.spawn(receive());
    world.run_for(1ms);
    world.block_on([&]() -> task<> {
      net::udp_socket socket = co_await bind_udp();
      for (int i = 0; i < count; ++i) {
        sent_at.push_back(world.elapsed());
        (co_await socket.send_to(std::to_string(i), port_of(server))).value();
        co_await sleep_for(10us);
      }
    });
    world.wait_for(std::move(receiver));
    return arrivals;
  }

  /// Makes the server echo one connection, and returns the tester's end.
  tcp_stream connect_to_echo() {
    server.start([]() -> task<> {
      net::tcp_listener listener = co_await bind_tcp();
      if (auto accepted = co_await listener.accept()) co_await test::echo(std::move(*accepted));
    });
    tcp_stream stream = world.block_on(tcp_stream::connect(port_of(server))).value();
    world.run_for(1s);  // The server's side of the handshake ends last.
    return stream;
  }

  /// The error with which `work` ends, and the whole seconds that it takes.
  template <class Work>
  std::pair<std::error_code, long> outcome_of(Work work) {
    const clock::duration start = world.elapsed();
    const std::error_code error = world.block_on(std::move(work)).error();
    return {error, (world.elapsed() - start) / 1s};
  }

  sim::world world;
  sim::host client = world.tester();
  sim::host server = world.add_host("server");
};

std::pair<std::error_code, long> after(long seconds, std::errc error) {
  return {{static_cast<int>(error), std::system_category()}, seconds};
}

task<std::string> echoed(tcp_stream& stream, std::string text) {
  auto [back, sent] = co_await when_all(test::read(stream, text.size()), test::send(stream, text));
  co_return back;
}

task<result<io::chunk>> ask(tcp_stream& stream) {
  if (const auto sent = co_await stream.send("?"); !sent) co_return sent.error();
  co_return co_await stream.receive();
}

bool is_in_order(const std::vector<arrival>& arrivals) {
  return std::ranges::is_sorted(arrivals, {}, &arrival::number);
}

}  // namespace

TEST_CASE("a datagram takes the latency and up to the jitter, and keeps its place", "[once]") {
  two_hosts pair(1, {.latency = 20ms, .jitter = 5ms});
  const std::vector<arrival> arrivals = pair.burst(500);
  REQUIRE(arrivals.size() == 500);
  CHECK(is_in_order(arrivals));
  const auto [fastest, slowest] = std::ranges::minmax(arrivals, {}, &arrival::took);
  CHECK(fastest.took >= 20ms);
  CHECK(slowest.took < 25100us);
  CHECK(slowest.took - fastest.took > 500us);
}

TEST_CASE("loss, duplication and reordering strike as often as they are told to", "[once]") {
  SECTION("loss") {
    two_hosts pair(1, {.loss = 0.25});
    const std::vector<arrival> arrivals = pair.burst(2000);
    CHECK(std::abs(std::ssize(arrivals) - 1500) < 100);
    CHECK(is_in_order(arrivals));
    const sim::traffic counted = pair.world.traffic(pair.client);
    CHECK(counted.datagrams_sent == 2000);
    CHECK(counted.datagram_bytes == 10 + (90 * 2) + (900 * 3) + (1000 * 4));
    CHECK(counted.datagrams_delivered == arrivals.size());
    CHECK(counted.packets_lost == 2000 - arrivals.size());
    CHECK(pair.world.traffic(pair.server).datagrams_sent == 0);
  }
  SECTION("duplication") {
    const std::vector<arrival> arrivals = two_hosts(1, {.duplication = 0.25}).burst(2000);
    CHECK(std::abs(std::ssize(arrivals) - 2500) < 100);
    CHECK(is_in_order(arrivals));
  }
  SECTION("reordering") {
    const std::vector<arrival> arrivals =
        two_hosts(1, {.latency = 10ms, .jitter = 0ms, .reordering = 0.25}).burst(2000);
    CHECK(arrivals.size() == 2000);
    CHECK(!is_in_order(arrivals));
    const auto late =
        std::ranges::count_if(arrivals, [](arrival each) { return each.took >= 20ms; });
    CHECK(std::abs(late - 500) < 100);
  }
}

TEST_CASE("a link of its own holds for one direction, and nonsense is refused", "[once]") {
  two_hosts pair(1);
  pair.world.set_link(pair.server, pair.client, {.loss = 1});
  CHECK(pair.burst(10).size() == 10);
  pair.world.set_link(pair.client, pair.server, {.loss = 1});
  CHECK(pair.burst(10).empty());
  CHECK_THROWS_WITH(pair.world.set_links({.loss = 1.5}),
                    "a link's loss is a probability from 0 to 1, not 1.500000");
  CHECK_THROWS_AS(pair.world.set_links({.resets = std::nan("")}), std::invalid_argument);
  CHECK_THROWS_WITH(pair.world.set_links({.latency = delay::forever()}),
                    "a link's latency is at most 24 hours");
}

TEST_CASE("a partition stops the pairs that it names, and what is in flight", "[once]") {
  two_hosts pair(1, {.latency = 500ms});
  const sim::host other = pair.world.add_host("other");
  pair.world.drop({pair.server, other}, {pair.client});
  pair.world.drop({pair.client}, {other});
  CHECK(pair.burst(10).size() == 10);
  pair.world.partition({pair.client, other}, {pair.server});
  pair.world.heal({other}, {pair.server});
  CHECK(pair.burst(10).empty());
  pair.world.heal({pair.client}, {pair.server});
  CHECK(pair.burst(10).size() == 10);

  const auto cut_later = [&]() -> task<> {
    co_await sleep_for(400ms);
    pair.world.drop({pair.client}, {pair.server});
  };
  auto cutter = other.spawn(cut_later());
  CHECK(pair.burst(10).empty());
  pair.world.wait_for(std::move(cutter));
}

TEST_CASE("a stream arrives whole and in order through every fault that TCP repairs", "[once]") {
  const std::string text = test::numbered(300'000);
  sim::for_each_seed(100, [&](std::uint64_t seed) {
    CAPTURE(seed);
    two_hosts pair(seed);
    tcp_stream stream = pair.connect_to_echo();
    if (seed % 2 == 0) stream.set_receive_buffer_size(5000).value();
    if (seed % 3 == 0) stream.set_send_buffer_size(5000).value();
    pair.world.set_links({.latency = 5ms,
                          .jitter = 20ms,
                          .loss = 0.1,
                          .duplication = 0.2,
                          .reordering = 0.2,
                          .short_transfers = 0.5});
    pair.world.block_on([&]() -> task<> {
      auto [back, sent] = co_await when_all(test::read_to_end(stream), [&]() -> task<> {
        co_await test::send(stream, text);
        (co_await stream.shutdown_send()).value();
      });
      CHECK((back == text));
    });
    CHECK(pair.world.traffic().stream_bytes == 2 * text.size());
    CHECK(pair.world.traffic().packets_lost > 0);
  });
}

TEST_CASE("a handshake that is lost, repeated or late makes one connection", "[once]") {
  sim::for_each_seed(200, [](std::uint64_t seed) {
    CAPTURE(seed);
    two_hosts pair(seed, {.loss = 0.05, .duplication = 0.5, .reordering = 0.5});
    auto server = pair.server.spawn([]() -> task<std::vector<std::string>> {
      net::tcp_listener listener = co_await bind_tcp();
      std::vector<std::string> heard;
      while (auto next = co_await timeout(10min, listener.accept()))
        heard.push_back(co_await test::read_to_end(*next));
      co_return heard;
    });
    pair.world.block_on([&]() -> task<> {
      const endpoint to = endpoint::parse(pair.server.address_v6(), port).value();
      tcp_stream stream = (co_await tcp_stream::connect(to)).value();
      co_await test::send(stream, "once");
    });
    const std::vector<std::string> heard = pair.world.wait_for(std::move(server));
    CHECK(heard == std::vector<std::string>{"once"});
    CHECK(pair.world.traffic().connections == 1);
  });
}

TEST_CASE("short transfers cut reads into pieces of many sizes", "[once]") {
  two_hosts pair(1);
  tcp_stream stream = pair.connect_to_echo();
  const std::string text = test::numbered(1000);
  const auto pieces = [&]() -> task<std::set<std::size_t>> {
    co_await test::send(stream, text);
    co_await sleep_for(1s);
    std::set<std::size_t> sizes;
    std::string back;
    while (back.size() < text.size()) {
      const io::chunk next = (co_await stream.receive()).value();
      sizes.insert(next.text().size());
      back += next.text();
    }
    CHECK(back == text);
    co_return sizes;
  };
  CHECK(pair.world.block_on(pieces()) == std::set<std::size_t>{1000});
  pair.world.set_links({.short_transfers = 1});
  CHECK(pair.world.block_on(pieces()).size() > 2);
}

TEST_CASE("a reset, by chance or by order, reaches both ends", "[once]") {
  const bool by_chance = GENERATE(false, true);
  two_hosts pair(1);
  test::connection ends = pair.world.block_on(pair.connect());
  if (by_chance) {
    pair.world.set_link(pair.client, pair.server, {.resets = 1});
    pair.world.block_on(test::send(ends.near, "never arrives"));
  } else {
    pair.world.reset_connections(pair.server, pair.client);
  }
  CHECK(pair.world.block_on(ends.near.receive()).error() == std::errc::connection_reset);
  CHECK(pair.world.block_on(pair.server, ends.far.receive()).error() ==
        std::errc::connection_reset);
}

TEST_CASE("a connect that meets silence gives up when Linux does", "[once]") {
  two_hosts pair(1);
  const auto gives_up = after(127, std::errc::timed_out);
  CHECK(pair.outcome_of(tcp_stream::connect(endpoint::parse("10.9.9.9", port).value())) ==
        gives_up);
  pair.world.drop({pair.server}, {pair.client});
  CHECK(pair.outcome_of(tcp_stream::connect(port_of(pair.server))) == gives_up);
  pair.world.heal();
  CHECK(pair.outcome_of(tcp_stream::connect(port_of(pair.server))) ==
        after(0, std::errc::connection_refused));
}

TEST_CASE("a connection outlasts a partition, unless that lasts a quarter of an hour", "[once]") {
  two_hosts pair(1);
  tcp_stream stream = pair.connect_to_echo();
  if (GENERATE(false, true)) {
    pair.world.drop({pair.client}, {pair.server});
  } else {
    pair.world.drop({pair.server}, {pair.client});
  }
  auto exchange = pair.client.spawn(echoed(stream, "patience"));
  pair.world.run_for(10min);
  CHECK(!exchange.is_finished());
  pair.world.heal();
  const std::string back = pair.world.wait_for(std::move(exchange));
  CHECK(back == "patience");

  pair.world.run_for(1s);
  pair.world.drop({pair.server}, {pair.client});
  CHECK(pair.outcome_of(ask(stream)) == after(925, std::errc::timed_out));
}

TEST_CASE("a dead peer is found by keep-alive or a user timeout, and not otherwise", "[once]") {
  two_hosts pair(1);
  tcp_stream stream = pair.connect_to_echo();
  SECTION("idle") {
    pair.server.power_off();
    CHECK(pair.outcome_of(timeout(10h, stream.receive())).second == 36000);
    CHECK(pair.world.traffic().packets_lost == 0);
  }
  SECTION("keep-alive") {
    stream.set_keep_alive(60s).value();
    CHECK(pair.outcome_of(timeout(1h, stream.receive())).second == 3600);
    pair.server.power_off();
    const auto [error, seconds] = pair.outcome_of(stream.receive());
    CHECK(error == std::errc::timed_out);
    CHECK(seconds >= 9L * 75);
    CHECK(seconds <= 60 + (9 * 75));
  }
  SECTION("user timeout") {
    stream.set_option(IPPROTO_TCP, TCP_USER_TIMEOUT, 5000).value();
    pair.server.power_off();
    CHECK(pair.outcome_of(ask(stream)) == after(5, std::errc::timed_out));
  }
  SECTION("a host that has its power back knows nothing of the connection") {
    pair.server.power_off();
    pair.server.restart();
    CHECK(pair.outcome_of(ask(stream)) == after(0, std::errc::connection_reset));
  }
}

TEST_CASE("a sender waits at a closed window for as long as its peer lives", "[once]") {
  two_hosts pair(1);
  tcp_stream stream = pair.connect_to_echo();
  pair.server.pause();
  const std::string text = test::numbered(3'000'000);
  auto exchange = pair.client.spawn(echoed(stream, text));
  pair.world.run_for(5h);
  CHECK(pair.world.traffic().stream_bytes < text.size() / 2);
  pair.world.drop({pair.server}, {pair.client});  // The news that the window is open gets lost.
  pair.server.resume();
  pair.world.run_for(1s);
  pair.world.heal();
  const std::string back = pair.world.wait_for(std::move(exchange));
  CHECK((back == text));
}

TEST_CASE("a firewall that rejects refuses and resets at once", "[once]") {
  two_hosts pair(1);
  tcp_stream stream = pair.connect_to_echo();
  pair.world.reject({pair.client, pair.server}, {pair.client, pair.server});
  CHECK(pair.outcome_of(ask(stream)) == after(0, std::errc::connection_reset));
  CHECK(pair.outcome_of(tcp_stream::connect(port_of(pair.server))) ==
        after(0, std::errc::connection_refused));

  const net::udp_socket open_port = pair.world.block_on(pair.server, bind_udp());
  pair.world.block_on([&]() -> task<> {
    net::udp_socket socket = co_await bind_udp();
    (co_await socket.connect(port_of(pair.server))).value();
    (co_await socket.send("?")).value();
    std::array<char, 8> memory{};
    const auto answer = co_await socket.receive(memory);
    CHECK(answer.error() == std::errc::connection_refused);
  });
}
