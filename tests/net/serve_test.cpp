#include "support/sockets.hpp"

#include <ringlet/net/hang_up.hpp>

#include <sys/resource.h>

#include <stdexcept>

using namespace ringlet;

namespace {

static_assert(net::serving::borrows_stream<task<> (*)(const net::tcp_stream&)>);
static_assert(net::serving::borrows_stream<task<> (*)(net::tcp_stream&&, const event&)>);
static_assert(!net::serving::borrows_stream<task<> (*)(net::tcp_stream, const event&)>);

class server {
 public:
  explicit server(net::connection_handler handler, net::serve_options options = {.drain = 0s})
      : server(test::listen(), std::move(handler), options) {}

  net::tcp_stream connect() { return rt.block_on(net::tcp_stream::connect(address)).value(); }

  std::string ask(net::tcp_stream& client, const std::string& text) {
    rt.block_on(test::send(client, text));
    return rt.block_on(test::read(client, text.size()));
  }

  runtime rt{test::options()};
  net::endpoint address;
  join_handle<> serving;

 private:
  server(net::tcp_listener listener, net::connection_handler handler, net::serve_options options)
      : address(listener.local_endpoint()),
        serving(rt.spawn(net::serve(std::move(listener), std::move(handler), options))) {}
};

/// While it exists, the process can open no descriptor.
class descriptor_famine {
 public:
  descriptor_famine() {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit none{.rlim_cur = 0, .rlim_max = usual_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none);
  }
  descriptor_famine(const descriptor_famine&) = delete;
  descriptor_famine& operator=(const descriptor_famine&) = delete;
  ~descriptor_famine() { setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

}  // namespace

TEST_CASE("a handler's exception ends only its connection") {
  const test::captured_log log;
  server echoing([](net::tcp_stream peer) -> task<> {
    const std::string text = co_await test::read(peer, 2);
    if (text == "no") throw std::runtime_error("refused");
    co_await test::send(peer, text);
  });
  net::tcp_stream rude = echoing.connect();
  CHECK_THROWS_AS(echoing.ask(rude, "no"), std::system_error);
  net::tcp_stream polite = echoing.connect();
  CHECK(echoing.ask(polite, "ok") == "ok");
  echoing.rt.shutdown(1h).value();
  CHECK(log.lines() == std::vector<std::string>{"a task in a group threw: refused"});
}

TEST_CASE("at the connection limit the next one waits for a free place") {
  server echoing(test::echo, {.max_connections = 2, .drain = 0s});
  net::tcp_stream first = echoing.connect();
  net::tcp_stream second = echoing.connect();
  CHECK(echoing.ask(first, "1") == "1");
  CHECK(echoing.ask(second, "2") == "2");

  net::tcp_stream third = echoing.connect();
  echoing.rt.block_on(test::send(third, "3"));
  CHECK(echoing.rt.block_on(timeout(20ms, third.receive())).error() == std::errc::timed_out);
  first.close();
  CHECK(echoing.rt.block_on(test::read(third, 1)) == "3");
}

TEST_CASE("a draining server frees its port and lets connections finish") {
  server echoing(test::echo, {.drain = 1h});
  net::tcp_stream client = echoing.connect();
  CHECK(echoing.ask(client, "before") == "before");
  echoing.serving.cancel();
  test::block_until([&] { return net::tcp_listener::bind(echoing.address).has_value(); });

  CHECK(echoing.ask(client, "after") == "after");
  CHECK_FALSE(echoing.serving.is_finished());
  client.close();
  test::block_until([&] { return echoing.serving.is_finished(); });
}

TEST_CASE("a handler that asks is told when the drain begins") {
  runtime rt(test::options());
  net::tcp_listener listener = test::listen();
  net::tcp_stream client = rt.block_on(net::tcp_stream::connect(listener.local_endpoint())).value();
  const auto greet_twice = [](net::tcp_stream peer, const event& draining) -> task<> {
    co_await test::send(peer, draining.is_set() ? "late" : "open");
    co_await draining.wait();
    co_await test::send(peer, "closing");
  };
  join_handle<> serving = rt.spawn(net::serve(std::move(listener), greet_twice, {.drain = 1h}));
  CHECK(rt.block_on(test::read(client, 4)) == "open");
  serving.cancel();
  CHECK(rt.block_on(test::read_to_end(client)) == "closing");
  test::block_until([&] { return serving.is_finished(); });
}

TEST_CASE("hanging up gets a last reply to a peer that is still sending") {
  const auto refuse = [](net::tcp_stream peer) -> task<> {
    co_await test::send(peer, "no");
    co_await net::hang_up(peer, 1h);
  };
  server refusing(refuse, {.drain = 1h});
  net::tcp_stream client = refusing.connect();
  CHECK(refusing.ask(client, "hi") == "no");
  refusing.rt.block_on(test::send(client, std::string(1 << 20, 'x')));
  CHECK(refusing.rt.block_on(test::read_to_end(client)).empty());
  refusing.serving.cancel();
  client.close();
  test::block_until([&] { return refusing.serving.is_finished(); });
}

TEST_CASE("hanging up ends at its limit if the peer stays") {
  server lingering([](net::tcp_stream peer) -> task<> { co_await net::hang_up(peer, 1ms); },
                   {.drain = 1h});
  net::tcp_stream client = lingering.connect();
  CHECK(lingering.rt.block_on(test::read_to_end(client)).empty());
  lingering.serving.cancel();
  test::block_until([&] { return lingering.serving.is_finished(); });
}

TEST_CASE("connections that outstay the drain are closed") {
  server echoing(test::echo, {.drain = 2ms});
  net::tcp_stream client = echoing.connect();
  CHECK(echoing.ask(client, "x") == "x");
  echoing.serving.cancel();
  CHECK(echoing.rt.block_on(test::read_to_end(client)).empty());
}

TEST_CASE("running out of descriptors is reported once, does not spin, and passes") {
  const test::captured_log log;
  server echoing(test::echo);
  net::tcp_stream early = echoing.connect();
  CHECK(echoing.ask(early, "a") == "a");
  io::socket lucky = io::socket::open(AF_INET, SOCK_STREAM).value();
  io::socket late = io::socket::open(AF_INET, SOCK_STREAM).value();
  {
    const descriptor_famine famine;
    // An accept that is already waiting goes by the old limit.
    echoing.rt.block_on(lucky.connect(echoing.address.to_socket_address())).value();
    echoing.rt.block_on(late.connect(echoing.address.to_socket_address())).value();
    test::block_until([&] { return !log.lines().empty(); });

    const clock::time_point began = clock::now();
    const std::uint64_t jobs_before = test::total(echoing.rt, &worker_metrics::jobs_run);
    std::this_thread::sleep_for(150ms);
    const std::uint64_t jobs = test::total(echoing.rt, &worker_metrics::jobs_run) - jobs_before;
    CHECK(std::cmp_less(jobs, 20 + ((clock::now() - began) / 50ms)));
    CHECK(echoing.ask(early, "b") == "b");
  }
  net::tcp_stream waited(std::move(late));
  CHECK(echoing.ask(waited, "c") == "c");
  REQUIRE(log.lines().size() == 1);
  CHECK(log.lines()[0].find("Too many open files") != std::string::npos);
}

TEST_CASE("a listener that has failed for good ends the server with an error") {
  net::tcp_listener listener = test::listen();
  listener.close();
  CHECK_THROWS_AS(test::run(net::serve(std::move(listener), test::echo)), std::system_error);
  CHECK_THROWS_AS(test::run(net::serve(test::listen(), test::echo, {.max_connections = 0})),
                  std::invalid_argument);
}

TEST_CASE("a send to a peer that has half-closed needs no descriptor to wait") {
  test::run([]() -> task<> {
    auto listener = net::tcp_listener::bind(net::endpoint::loopback(0)).value();
    auto client = (co_await net::tcp_stream::connect(listener.local_endpoint())).value();
    auto peer = (co_await listener.accept()).value();
    peer.set_send_buffer_size(64 << 10).value();
    (co_await client.shutdown_send()).value();

    const std::string text = test::numbered(1 << 20);
    const descriptor_famine famine;
    const io::send_result first = co_await timeout(20ms, peer.send(text));
    REQUIRE(first.error() == std::errc::timed_out);

    std::string received(text.size(), ' ');
    const auto [rest, count] = co_await when_all(
        peer.send(std::string_view(text).substr(first.sent())), client.read_exact(received));
    CHECK(rest.has_value());
    CHECK((received == text));
  });
}
