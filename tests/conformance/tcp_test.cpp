#include "support/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>

using namespace ringlet;
using net::tcp_stream;

namespace {

task<> until_disconnected(tcp_stream& stream) {
  return test::until([&stream] { return !stream.peer_endpoint(); });
}

task<> send_and_finish(tcp_stream& to, std::string text) {
  co_await test::send(to, std::move(text));
  (co_await to.shutdown_send()).value();
}

/// With buffers that 1 MB overfills.
task<test::connection> narrow_pair() {
  net::tcp_listener listener = test::listen();
  listener.set_option(SOL_SOCKET, SO_RCVBUF, 65536).value();
  test::connection pair = co_await test::connect_pair(listener);
  pair.near.set_send_buffer_size(65536).value();
  co_return pair;
}

}  // namespace

TEST_CASE("a stream arrives whole in both directions at once") {
  const std::string text = test::numbered(3'000'000);
  test::run([&]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    auto [there, back, sent, answered] =
        co_await when_all(test::read_to_end(far), test::read_to_end(near),
                          send_and_finish(near, text), send_and_finish(far, text));
    CHECK((there == text));
    CHECK((back == text));
  });
}

TEST_CASE("pieces are joined, and a read takes no more than fits") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    (co_await near.send_vectored("ab", "", "cde")).value();
    co_await send_and_finish(near, "f");
    const std::string first = co_await test::read(far, 3);
    const std::string rest = co_await test::read_to_end(far);
    CHECK(first == "abc");
    CHECK(rest == "def");
  });
}

TEST_CASE("a half-closed connection still carries the answer") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    co_await send_and_finish(near, "question");
    const auto late = co_await near.send("more");
    CHECK(late.error() == std::errc::broken_pipe);
    const std::string question = co_await test::read_to_end(far);
    CHECK(question == "question");
    CHECK(far.peer_endpoint().has_value());
    co_await test::send(far, "answer");
    far.close();
    const std::string answer = co_await test::read_to_end(near);
    CHECK(answer == "answer");
    co_await until_disconnected(near);
  });
}

TEST_CASE("a peer that does not read holds the sender back, and misses nothing") {
  const std::string text = test::numbered(1'000'000);
  test::run([&]() -> task<> {
    auto [near, far] = co_await narrow_pair();
    const auto stuck = co_await timeout(20ms, near.send(text));
    CHECK(stuck.error() == std::errc::timed_out);
    CHECK(stuck.sent() < text.size() / 2);
    auto [all, sent] =
        co_await when_all(test::read_to_end(far), send_and_finish(near, text.substr(stuck.sent())));
    CHECK((all == text));
  });
}

TEST_CASE("a limit on unsent bytes holds the sender back before its buffer is full") {
  const std::string text = test::numbered(1'000'000);
  test::run([&]() -> task<> {
    auto [near, far] = co_await narrow_pair();
    near.set_send_buffer_size(200'000).value();
    near.set_option(IPPROTO_TCP, TCP_NOTSENT_LOWAT, 4096).value();
    const auto stuck = co_await timeout(20ms, near.send(text));
    CHECK(stuck.sent() < 300'000);
    auto [all, sent] =
        co_await when_all(test::read_to_end(far), send_and_finish(near, text.substr(stuck.sent())));
    CHECK((all == text));
  });
}

TEST_CASE("what was queued at a close is still delivered") {
  const std::string text = test::numbered(1'000'000);
  test::run([&]() -> task<> {
    auto [near, far] = co_await narrow_pair();
    const auto stuck = co_await timeout(20ms, near.send(text));
    near.close();
    const std::string all = co_await test::read_to_end(far);
    CHECK((all == text.substr(0, stuck.sent())));
  });
}

TEST_CASE("closing with unread bytes resets the connection, and fails a waiting send") {
  test::run([]() -> task<> {
    auto pair = co_await narrow_pair();
    const std::string text(2'000'000, 'x');
    auto [sent, closed] = co_await when_all(pair.near.send(text), [&]() -> task<> {
      co_await test::read(pair.far, 1);
      co_await sleep_for(5ms);
      pair.far.close();
    });
    CHECK(sent.error() == std::errc::connection_reset);
  });
}

TEST_CASE("a reset comes after the bytes before it, and later sends find a broken pipe") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    co_await test::send(far, "last words");
    test::reset_on_close(far);
    far.close();
    co_await until_disconnected(near);
    const std::string words = co_await test::read(near, 10);
    CHECK(words == "last words");
    const auto next = co_await near.receive();
    CHECK(next.error() == std::errc::connection_reset);
    const auto sent = co_await near.send("x");
    CHECK(sent.error() == std::errc::broken_pipe);
    const auto shut = co_await near.shutdown_send();
    CHECK(shut.error() == std::errc::not_connected);
  });
}

TEST_CASE("a send is told of a reset once") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    test::reset_on_close(far);
    far.close();
    co_await until_disconnected(near);
    const auto first = co_await near.send("x");
    const auto second = co_await near.send("x");
    CHECK(first.error() == std::errc::connection_reset);
    CHECK(second.error() == std::errc::broken_pipe);
  });
}

TEST_CASE("the first send to a peer that has closed succeeds, and breaks the pipe") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    far.close();
    const std::string nothing = co_await test::read_to_end(near);
    CHECK(nothing.empty());
    const auto first = co_await near.send("x");
    CHECK(first.has_value());
    co_await until_disconnected(near);
    const auto second = co_await near.send("x");
    CHECK(second.error() == std::errc::broken_pipe);
  });
}

TEST_CASE("a connection works before it is accepted, and also if it has closed by then") {
  test::run([]() -> task<> {
    auto listener = test::listen();
    tcp_stream near = (co_await tcp_stream::connect(listener.local_endpoint())).value();
    co_await test::send(near, "early");
    near.close();
    tcp_stream far = (co_await listener.accept()).value();
    const std::string text = co_await test::read_to_end(far);
    CHECK(text == "early");
  });
}

TEST_CASE("a full backlog is silent, and closing the listener resets what waits in it") {
  test::run([]() -> task<> {
    auto listener = net::tcp_listener::bind(net::endpoint::loopback(0), {.backlog = 1}).value();
    const net::endpoint to = listener.local_endpoint();
    tcp_stream first = (co_await tcp_stream::connect(to)).value();
    const tcp_stream second = (co_await tcp_stream::connect(to)).value();
    co_await sleep_for(5ms);  // The listener's side of a handshake ends last.
    const auto third = co_await timeout(20ms, tcp_stream::connect(to));
    CHECK(third.error() == std::errc::timed_out);
    listener.close();
    const auto next = co_await first.receive();
    CHECK(next.error() == std::errc::connection_reset);
  });
}

TEST_CASE("a wait that is cancelled takes nothing, and a close ends one") {
  test::run([]() -> task<> {
    auto listener = test::listen();
    const auto nobody = co_await timeout(1ms, listener.accept());
    CHECK(nobody.error() == std::errc::timed_out);
    auto pair = co_await test::connect_pair(listener);

    co_await test::send(pair.near, "ab");
    std::array<char, 3> memory{};
    const auto too_few = co_await timeout(1ms, pair.far.read_exact(memory));
    CHECK(too_few.error() == std::errc::timed_out);
    co_await test::send(pair.near, "c");
    const std::string text = co_await test::read(pair.far, 3);
    CHECK(text == "abc");

    auto [received, accepted, closed] =
        co_await when_all(pair.far.receive(), listener.accept(), [&]() -> task<> {
          co_await sleep_for(1ms);
          pair.far.close();
          listener.close();
        });
    CHECK(received.error() == errc::closed);
    CHECK(accepted.error() == errc::closed);
  });
}
