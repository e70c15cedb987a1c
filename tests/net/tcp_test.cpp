#include "support/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

using namespace ringlet;

TEST_CASE("TCP works over IPv4 and IPv6") {
  for (const net::endpoint& local : {net::endpoint::loopback(0), net::endpoint::loopback_v6(0)}) {
    auto listener = net::tcp_listener::bind(local);
    if (local.is_v6() && (listener.error() == std::errc::address_not_available ||
                          listener.error() == std::errc::address_family_not_supported)) {
      WARN("this machine has no IPv6 loopback address");
      continue;
    }
    test::run([&]() -> task<> {
      auto [near, far] = co_await test::connect_pair(listener.value());
      CHECK(near.peer_endpoint().value() == listener->local_endpoint());
      CHECK(far.peer_endpoint().value() == near.local_endpoint().value());
      CHECK(far.local_endpoint()->is_v6() == local.is_v6());

      const io::send_result sent = co_await near.send("hello");
      CHECK(sent.sent() == 5);
      const auto chunk = co_await far.receive();
      CHECK(chunk.value().text() == "hello");
    });
  }
}

TEST_CASE("a busy port and a closed port are errors, and a freed port binds at once") {
  net::tcp_listener listener = test::listen();
  const net::endpoint address = listener.local_endpoint();
  CHECK(net::tcp_listener::bind(address).error() == std::errc::address_in_use);
  test::run([&]() -> task<> {
    for (int restart = 0; restart < 50; ++restart) {
      auto [near, far] = co_await test::connect_pair(listener);
      far.close();  // The server's side of it lingers in the kernel.
      static_cast<void>(co_await timeout(10us, listener.accept()));
      listener.close();
      listener = net::tcp_listener::bind(address).value();
    }
    // While it is bound, no other test can be given this port.
    auto unlistening = io::socket::open(AF_INET, SOCK_STREAM).value();
    unlistening.bind(net::endpoint::loopback(0).to_socket_address()).value();
    const auto refused = co_await net::tcp_stream::connect(
        net::endpoint::from_socket_address(unlistening.local_address().value()));
    CHECK(refused.error() == std::errc::connection_refused);
  });
}

TEST_CASE("listeners can share a port", "[once]") {
  const auto first = net::tcp_listener::bind({}, {.reuse_port = true}).value();
  CHECK(net::tcp_listener::bind(first.local_endpoint(), {.reuse_port = true}).has_value());
}

TEST_CASE("socket options reach the kernel") {
  auto [near, far] = test::run(test::connect_pair());
  CHECK(near.option(IPPROTO_TCP, TCP_NODELAY).value() == 1);
  CHECK(far.option(IPPROTO_TCP, TCP_NODELAY).value() == 1);
  far.set_no_delay(false).value();
  CHECK(far.option(IPPROTO_TCP, TCP_NODELAY).value() == 0);
  far.set_keep_alive(90s).value();
  CHECK(far.option(SOL_SOCKET, SO_KEEPALIVE).value() == 1);
  CHECK(far.option(IPPROTO_TCP, TCP_KEEPIDLE).value() == 90);
  CHECK(far.set_keep_alive(-1s).error() == std::errc::invalid_argument);
  far.set_receive_buffer_size(8192).value();
  CHECK(far.option(SOL_SOCKET, SO_RCVBUF).value() == 2 * 8192);  // socket(7) says that it doubles.
  CHECK(far.set_option(SOL_SOCKET, SO_LINGER, linger{1, 5}).error() == errc::blocking_close);
  far.close();
  CHECK(far.set_no_delay(true).error() == errc::closed);
}

TEST_CASE("after a half-close the other direction goes on") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    co_await test::send(near, "question");
    (co_await near.shutdown_send()).value();
    const std::string question = co_await test::read_to_end(far);
    CHECK(question == "question");
    co_await test::send(far, "answer");
    far.close();
    const std::string answer = co_await test::read_to_end(near);
    CHECK(answer == "answer");

    const io::send_result late = co_await near.send("x");
    CHECK(late.error() == std::errc::broken_pipe);
  });
}

TEST_CASE("a reset is an error, after the bytes that had arrived") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    co_await test::send(near, "ab");
    co_await test::read(far, 1);
    test::reset_on_close(near);
    near.close();
    const std::string rest = co_await test::read(far, 1);
    CHECK(rest == "b");
    const auto after = co_await far.receive();
    CHECK(after.error() == std::errc::connection_reset);
  });
}

TEST_CASE("an exact read that meets the end keeps the bytes") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    co_await test::send(near, "short");
    near.close();
    std::array<char, 8> into{};
    const auto exact = co_await far.read_exact(into);
    CHECK(exact.error() == errc::unexpected_end);
    const auto some = co_await far.read_some(into);
    CHECK(std::string(into.data(), some.value()) == "short");
    const auto end = co_await far.read_some(into);
    CHECK(end.value() == 0);
  });
}

TEST_CASE("one task reads while another sends, whatever the sizes") {
  const std::string text = test::numbered(12 << 20);
  for (const unsigned seed : {1, 2}) {
    test::run([&]() -> task<> {
      test::connection pair = co_await test::connect_pair();
      const auto server = spawn(test::echo(std::move(pair.far)));
      const auto any_size = [](std::mt19937& random) {
        return 1 + (random() % (1U << (random() % 21)));
      };
      const auto write = [&]() -> task<> {
        std::mt19937 random(seed);
        for (std::size_t at = 0; at < text.size();)
          at +=
              (co_await pair.near.send(std::string_view(text).substr(at, any_size(random)))).sent();
      };
      const auto read = [&]() -> task<std::string> {
        std::mt19937 random(seed + 100);
        std::string got;
        while (got.size() < text.size()) {
          std::string piece(std::min<std::size_t>(any_size(random), text.size() - got.size()), 0);
          const auto way = random() % 3;
          if (way == 0) piece = (co_await pair.near.receive()).value().text();
          if (way == 1) piece.resize((co_await pair.near.read_some(piece)).value());
          if (way == 2) (co_await pair.near.read_exact(piece)).value();
          got += piece;
        }
        co_return got;
      };
      const auto [done, got] = co_await when_all(write, read);
      CHECK((got == text));
    });
  }
}

TEST_CASE("a vectored send delivers any number of pieces, whole") {
  const std::string text = test::numbered(6 << 20);
  std::vector<io::bytes> pieces;
  std::mt19937 random(1);
  for (std::size_t at = 0; at < text.size(); at += pieces.back().size())
    pieces.emplace_back(std::string_view(text).substr(at, random() % 3 ? random() % 4000 : 0));
  REQUIRE(pieces.size() > 2048);

  test::run([&]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    near.set_send_buffer_size(100'000).value();
    const auto [sent, got] =
        co_await when_all(near.send_vectored(pieces), test::read(far, text.size()));
    CHECK(sent.sent() == text.size());
    CHECK((got == text));

    const std::vector<unsigned char> tail{'!', '?'};
    (co_await near.send_vectored("head ", std::string("body"), "", tail)).value();
    const std::string joined = co_await test::read(far, 11);
    CHECK(joined == "head body!?");
  });
}

TEST_CASE("concurrent sends do not interleave") {
  constexpr std::size_t size = 3 << 20;
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    const auto got = std::get<3>(co_await when_all(
        test::send(near, std::string(size, 'a')), test::send(near, std::string(size, 'b')),
        test::send(near, std::string(size, 'c')), test::read(far, 3 * size)));
    for (std::size_t start = 0; start < got.size(); start += size)
      CHECK(std::min(got.find_first_not_of(got[start], start), got.size()) == start + size);
  });
}

TEST_CASE("accepted connections spread over the rings") {
  const runtime_options options = test::options();
  const unsigned rings =
      options.mode == scheduling::work_stealing ? options.threads : options.leaders;
  runtime(options).block_on([&]() -> task<> {
    std::set<unsigned> used;
    net::tcp_listener listener = test::listen();
    for (int i = 0; i < 200; ++i) {
      auto [near, far] = co_await test::connect_pair(listener);
      co_await test::send(near, "x");
      co_await test::read(far, 1);
      used.insert(worker_index().value_or(0) % rings);
    }
    CHECK(used.size() == rings);
  });
}

TEST_CASE("chunks and sockets may outlive their runtime") {
  auto [near, far] = test::run(test::connect_pair());
  test::run(test::send(near, "first"));
  const io::chunk kept = test::run(far.receive()).value();
  test::run(test::send(near, "second"));
  CHECK(test::run(test::read(far, 6)) == "second");
  CHECK(kept.text() == "first");
}

TEST_CASE("a reset never looks like a clean end, whether a send or a receive meets it first") {
  test::run([]() -> task<> {
    net::tcp_listener listener = test::listen();
    for (int round = 0; round < 100; ++round) {
      test::connection pair = co_await test::connect_pair(listener);
      test::reset_on_close(pair.far);
      pair.far.close();
      const auto send_until_refused = [&]() -> task<> {
        while (co_await pair.near.send("x")) {
        }
      };
      if (round % 2) co_await send_until_refused();
      auto [nothing, received] = co_await when_all(send_until_refused, pair.near.receive());
      CHECK(received.error() == std::errc::connection_reset);
    }
  });
}
