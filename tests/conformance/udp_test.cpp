#include <ringlet/net/udp.hpp>

#include "support/sockets.hpp"

#include <netinet/udp.h>

#include <array>
#include <vector>

using namespace ringlet;
using net::endpoint;
using net::udp_socket;

namespace {

udp_socket bound(const endpoint& local = {}, const net::udp_options& options = {}) {
  return udp_socket::bind(local, options).value();
}

task<std::string> next_text(udp_socket& socket) {
  std::array<char, 64> memory{};
  co_return std::string((co_await socket.receive(memory)).value().text());
}

}  // namespace

TEST_CASE("datagrams keep their bounds, and what does not fit is dropped") {
  test::run([]() -> task<> {
    auto from = bound();
    auto to = bound();
    for (const std::string_view text : {"too long", "", "ok"})
      (co_await from.send_to(text, to.local_endpoint())).value();
    std::array<char, 3> memory{};
    for (const std::string_view text : {"too long", "", "ok"}) {
      const net::datagram got = (co_await to.receive(memory)).value();
      CHECK(got.text() == text.substr(0, 3));
      CHECK(got.full_size == text.size());
      CHECK(got.from == from.local_endpoint());
    }
  });
}

TEST_CASE("the largest datagram depends on the family") {
  const bool v6 = GENERATE(false, true);
  test::run([&]() -> task<> {
    auto socket = bound(v6 ? endpoint::loopback_v6(0) : endpoint::loopback(0));
    const std::string largest = test::numbered(v6 ? 65527 : 65507);
    const auto refused = co_await socket.send_to(largest + 'x', socket.local_endpoint());
    CHECK(refused.error() == std::errc::message_size);
    (co_await socket.send_to(largest, socket.local_endpoint())).value();
    std::string memory(65536, '\0');
    const net::datagram got = (co_await socket.receive(memory)).value();
    CHECK((got.text() == largest));
  });
}

TEST_CASE("a send needs a destination that the socket can reach") {
  test::run([]() -> task<> {
    auto v4 = bound();
    auto v6 = bound(endpoint::loopback_v6(0), {.v6_only = true});
    const auto nowhere = co_await v4.send("x");
    CHECK(nowhere.error() == std::errc::destination_address_required);
    const auto no_port = co_await v4.send_to("x", endpoint::loopback(0));
    CHECK(no_port.error() == std::errc::invalid_argument);
    const auto up = co_await v4.send_to("x", v6.local_endpoint());
    CHECK(up.error() == std::errc::address_family_not_supported);
    const auto down = co_await v6.send_to("x", v4.local_endpoint());
    CHECK(down.error() == std::errc::network_unreachable);
  });
}

TEST_CASE("an IPv6 wildcard talks to both families") {
  const auto any_port = GENERATE(endpoint::loopback(0), endpoint::loopback_v6(0));
  test::run([&]() -> task<> {
    auto server = bound(endpoint::any_v6(0));
    auto client = bound(any_port);
    const endpoint to = any_port.with_port(server.local_endpoint().port());
    std::array<char, 8> memory{};
    (co_await client.send_to("ping", to)).value();
    const net::datagram ping = (co_await server.receive(memory)).value();
    CHECK(ping.from == client.local_endpoint());
    (co_await server.send_to("pong", ping.from)).value();
    const net::datagram pong = (co_await client.receive(memory)).value();
    CHECK(pong.text() == "pong");
    CHECK(pong.from == to);
  });
}

TEST_CASE("a connected socket hears only its peer, and only such a one hears of a refusal") {
  test::run([]() -> task<> {
    auto socket = bound();
    auto peer = bound();
    auto stranger = bound();
    (co_await socket.connect(peer.local_endpoint())).value();
    (co_await stranger.send_to("stranger", socket.local_endpoint())).value();
    (co_await peer.send_to("peer", socket.local_endpoint())).value();
    const std::string heard = co_await next_text(socket);
    CHECK(heard == "peer");
    const auto silence = co_await timeout(2ms, next_text(stranger));
    CHECK(silence.error() == std::errc::timed_out);

    std::array<char, 8> memory{};
    (co_await stranger.connect(socket.local_endpoint())).value();
    (co_await stranger.send("again")).value();
    const auto refused = co_await stranger.receive(memory);
    CHECK(refused.error() == std::errc::connection_refused);
    const auto told_once = co_await timeout(2ms, stranger.receive(memory));
    CHECK(told_once.error() == std::errc::timed_out);

    result<> sent;
    while (sent) {
      sent = co_await stranger.send("and again");
      co_await sleep_for(100us);
    }
    CHECK(sent.error() == std::errc::connection_refused);
  });
}

TEST_CASE("a full queue drops the newest datagrams") {
  test::run([]() -> task<> {
    auto from = bound();
    auto to = bound();
    to.set_option(SOL_SOCKET, SO_RCVBUF, 8192).value();
    for (int i = 0; i < 200; ++i)
      (co_await from.send_to(std::to_string(i), to.local_endpoint())).value();
    co_await sleep_for(5ms);
    net::datagram_batch batch(200, 8);
    const std::span<const net::datagram> kept = (co_await to.receive_batch(batch)).value();
    CHECK(kept.size() > 4);
    CHECK(kept.size() < 64);
    for (std::size_t i = 0; i < kept.size(); ++i) CHECK(kept[i].text() == std::to_string(i));
  });
}

TEST_CASE("segments arrive as datagrams, whether or not the receiver coalesces") {
  const bool coalesce = GENERATE(false, true);
  const std::string text = test::numbered(1037);
  test::run([&]() -> task<> {
    auto from = bound();
    auto to = bound({}, {.coalesce = coalesce});
    CHECK(to.option(SOL_UDP, UDP_GRO).value() == int{coalesce});
    (co_await from.send_segments(text, 100, to.local_endpoint())).value();
    net::datagram_batch batch(4);
    for (std::size_t done = 0; done < text.size();) {
      const std::span<const net::datagram> some = (co_await to.receive_batch(batch)).value();
      for (const net::datagram& each : some) {
        REQUIRE(each.text() == text.substr(done, 100));
        done += each.data.size();
      }
    }
  });
}

TEST_CASE("a batch stops at the datagram that fails") {
  test::run([]() -> task<> {
    auto socket = bound();
    const endpoint self = socket.local_endpoint();
    const std::string huge(65508, 'x');
    const std::vector<net::outgoing_datagram> batch{{"one", self}, {huge, self}, {"three", self}};
    const io::send_result sent = co_await socket.send_batch(batch);
    CHECK(sent.error() == std::errc::message_size);
    CHECK(sent.sent() == 1);
    const std::string heard = co_await next_text(socket);
    CHECK(heard == "one");
  });
}

TEST_CASE("of sockets that share a port, each sender keeps to one") {
  test::run([]() -> task<> {
    auto first = bound(endpoint::parse("127.0.0.4", 0).value(), {.reuse_port = true});
    auto second = bound(first.local_endpoint(), {.reuse_port = true});
    std::array<char, 8> memory{};
    std::array<bool, 2> was_used{};
    while (!was_used[0] || !was_used[1]) {
      auto sender = bound();
      std::array<std::size_t, 3> takers{};
      for (std::size_t& taker : takers) {
        (co_await sender.send_to("x", first.local_endpoint())).value();
        taker = (co_await select(first.receive(memory), second.receive(memory))).index();
      }
      CHECK(takers == std::array{takers[0], takers[0], takers[0]});
      was_used.at(takers[0]) = true;
    }
  });
}
