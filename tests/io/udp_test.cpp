#include <ringlet/net/udp.hpp>

#include "support/sockets.hpp"

#include <array>

using namespace ringlet;

namespace {

net::udp_socket bound(const net::udp_options& options = {}) {
  return net::udp_socket::bind(net::endpoint::loopback(0), options).value();
}

}  // namespace

TEST_CASE("a datagram arrives with its sender, also if it is empty or too large") {
  const auto any_port = GENERATE(net::endpoint::loopback(0), net::endpoint::loopback_v6(0));
  test::run([&]() -> task<> {
    auto from = net::udp_socket::bind(any_port).value();
    auto to = net::udp_socket::bind(any_port).value();
    std::array<char, 4> memory{};
    for (const std::string_view text : {"ping", "", "too long"}) {
      auto [received, sent] =
          co_await when_all(to.receive(memory), from.send_to(text, to.local_endpoint()));
      CHECK(sent.has_value());
      CHECK(received->text() == text.substr(0, 4));
      CHECK(received->full_size == text.size());
      CHECK(received->truncated() == (text.size() > 4));
      CHECK(received->from == from.local_endpoint());
    }
    const result<> huge = co_await from.send_to(std::string(65536, 'x'), to.local_endpoint());
    CHECK(huge.error() == std::errc::message_size);
  });
}

TEST_CASE("a connected socket hears of a port that refuses, and a close wakes its reader") {
  test::run([]() -> task<> {
    auto socket = bound();
    auto deaf = bound();
    (co_await deaf.connect(deaf.local_endpoint())).value();  // It keeps its port, for nobody else.
    (co_await socket.connect(deaf.local_endpoint())).value();
    (co_await socket.send("anybody?")).value();
    std::array<char, 8> memory{};
    const auto refused = co_await socket.receive(memory);
    CHECK(refused.error() == std::errc::connection_refused);

    auto [closed, nothing] = co_await when_all(socket.receive(memory), [&]() -> task<> {
      co_await sleep_for(1ms);
      socket.close();
    });
    CHECK(closed.error() == errc::closed);
  });
}

TEST_CASE("segments and batches arrive as the datagrams that they stand for") {
  const bool coalesce = GENERATE(false, true);
  const bool segmented = GENERATE(false, true);
  const std::string text = test::numbered((70 * 100) + 37);
  test::run([&]() -> task<> {
    auto from = bound();
    auto to = bound({.coalesce = coalesce});
    std::vector<net::outgoing_datagram> each;
    for (std::size_t at = 0; at < text.size(); at += 100)
      each.push_back({std::string_view(text).substr(at, 100), to.local_endpoint()});
    auto sending =
        segmented ? from.send_segments(text, 100, to.local_endpoint()) : from.send_batch(each);
    const io::send_result sent = co_await sending;
    CHECK(sent.sent() == (segmented ? text.size() : each.size()));

    net::datagram_batch batch(8);
    for (std::size_t at = 0; at < text.size();) {
      const std::span<const net::datagram> arrived = (co_await to.receive_batch(batch)).value();
      for (const net::datagram& one : arrived) {
        CHECK(one.text() == std::string_view(text).substr(at, 100));
        CHECK_FALSE(one.truncated());
        at += 100;
      }
    }
  });
  CHECK_THROWS_AS(net::datagram_batch(0), std::invalid_argument);
}

TEST_CASE("receives that race each other and a timeout lose no datagram") {
  test::run([]() -> task<> {
    auto from = bound();
    std::array<net::udp_socket, 2> to{bound(), bound()};
    std::array<int, 2> next{};
    for (int round = 0; round < 300; ++round) {
      const auto gather = [&]() -> task<> {
        int number = -1;
        const io::mutable_bytes memory(&number, sizeof number);
        for (int tries = 0; next[0] + next[1] < 2 * (round + 1); ++tries) {
          auto chosen = co_await timeout(tries % 8 * 5us,
                                         select(to[0].receive(memory), to[1].receive(memory)));
          if (chosen) CHECK(number == next.at(chosen->index())++);
        }
      };
      const io::bytes data(&round, sizeof round);
      co_await when_all(gather, from.send_to(data, to[0].local_endpoint()),
                        from.send_to(data, to[1].local_endpoint()));
    }
  });
}
