#include <ringlet/net/resolve.hpp>
#include <ringlet/net/tcp.hpp>

#include "support/runtime.hpp"

#include <array>
#include <cmath>
#include <csignal>

namespace net = ringlet::net;
namespace sim = ringlet::sim;
using ringlet::result;

namespace {

task<> echo(net::tcp_stream peer) {
  for (;;) {
    const auto chunk = co_await peer.receive();
    if (!chunk || chunk->empty() || !co_await peer.send(*chunk)) co_return;
  }
}

task<> serve_echo() {
  return net::serve(net::tcp_listener::bind(net::endpoint::any_v6(7)).value(), echo, {.drain = 1h});
}

/// A server, and the tester's connection to it.
struct connected {
  explicit connected(std::uint64_t seed) : world(seed) {}

  net::tcp_stream open() {
    server.start([]() -> task<> { co_await serve_echo(); });
    world.run_for(1ms);
    return connect().value();
  }

  result<net::tcp_stream> connect() { return world.block_on(net::tcp_stream::connect("server:7")); }

  /// Sends a byte, and says how many came back within a minute.
  result<std::size_t> exchange() {
    std::array<char, 1> reply{};
    static_cast<void>(world.block_on(stream.send("x")));
    return world.block_on(ringlet::timeout(1min, stream.read_some(reply)));
  }

  sim::world world;
  sim::host server = world.add_host("server");
  net::tcp_stream stream = open();
};

/// Resists cancellation in every way that there is.
task<> stubborn(std::atomic<int>& live, int& progress, ringlet::semaphore& never) {
  const test::tracked alive(live);
  const auto count = [&]() -> task<> {
    const test::tracked also(live);
    for (;; ++progress)
      static_cast<void>(co_await ringlet::catch_cancellation(ringlet::sleep_for(1us)));
  };
  const auto fail = []() -> task<> {
    co_await ringlet::yield();
    throw std::runtime_error("kept until the siblings end");
  };
  const auto wait = [&]() -> task<> { (co_await never.acquire()).forget(); };
  const auto call = [&]() -> task<> {
    for (;;) co_await ringlet::blocking([&] { ++progress; });
  };
  co_await ringlet::with_group({.grace = 1h}, [&](ringlet::task_group& group) -> task<> {
    group.spawn(ringlet::shield(ringlet::named("inner", ringlet::shield(wait))));
    group.spawn(ringlet::shield(call));
    co_await ringlet::when_all(ringlet::shield(count), fail);
  });
}

}  // namespace

TEST_CASE("hosts have names and addresses of their own", "[once]") {
  sim::world world(1);
  const sim::host db = world.add_host("db", "192.0.2.7");
  const sim::host web = world.add_host("Web.example");
  const auto resolve = [&](const char* name) { return world.block_on(net::resolve(name)); };
  const auto at = [](const std::string& address) {
    return net::endpoint::parse(address, 1).value();
  };

  CHECK(resolve("DB:1").value() == std::vector{at("192.0.2.7"), at(db.address_v6())});
  CHECK(resolve("web.example.:1").value().front() == at(web.address()));
  CHECK(resolve("localhost:1").value().front() == net::endpoint::loopback(1));
  CHECK(resolve("example.org:1").error() == net::resolve_errc::host_not_found);
  world.set_name("all", {db, web});
  CHECK(resolve("all:1").value().size() == 4);
  world.set_name("db", {});
  CHECK(resolve("db:1").error() == net::resolve_errc::host_not_found);

  CHECK_THROWS_AS(world.add_host("WEB.example"), std::invalid_argument);
  CHECK_THROWS_AS(world.add_host(""), std::invalid_argument);
  for (const char* address : {"192.0.2.7", "127.0.0.2", "::1", "224.0.0.1", "ten"})
    CHECK_THROWS_AS(world.add_host("new", address), std::invalid_argument);
  CHECK_THROWS_AS(world.tester().crash(), std::logic_error);
}

TEST_CASE("a crashed process's connections end and its ports refuse, until a restart", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    connected to(seed);
    REQUIRE(to.exchange().value() == 1);
    to.server.crash();
    const result<std::size_t> reply = to.exchange();
    REQUIRE((reply ? *reply == 0 : reply.error() == std::errc::connection_reset));
    REQUIRE(to.connect().error() == std::errc::connection_refused);
    REQUIRE_THROWS_AS(to.server.spawn(test::forever()), std::logic_error);

    to.server.restart();
    to.world.run_for(1ms);
    to.stream = to.connect().value();
    REQUIRE(to.exchange().value() == 1);
  });
}

TEST_CASE("a power cut is silence, and the restarted host knows no connection", "[once]") {
  connected to(1);
  to.server.power_off();
  CHECK(to.exchange().error() == std::errc::timed_out);
  CHECK(to.connect().error() == std::errc::timed_out);
  to.server.restart();
  to.world.run_for(5min);
  CHECK(to.exchange().error() == std::errc::connection_reset);
}

TEST_CASE("a paused process does nothing, while its kernel goes on", "[once]") {
  connected to(1);
  to.server.pause();
  const auto sleeper = to.server.spawn(ringlet::sleep_for(1s));
  CHECK(to.exchange().error() == std::errc::timed_out);
  CHECK(to.connect());
  CHECK_FALSE(sleeper.is_finished());
  to.server.resume();
  CHECK(to.exchange().value() == 1);
}

TEST_CASE("a crash resumes no task, and destroys them all", "[once]") {
  sim::for_each_seed(200, [](std::uint64_t seed) {
    std::atomic<int> live = 0;
    int progress = 0;
    ringlet::semaphore never(0);
    sim::world world(seed);
    const sim::host victim = world.add_host("victim");
    auto work = victim.spawn(stubborn(live, progress, never));
    if (seed % 2 == 0) work.cancel();
    int at_crash = -1;
    const auto crash = [&]() -> task<> {
      for (std::uint64_t i = seed % 20; i > 0; --i) co_await ringlet::yield();
      if (seed % 3 == 0) co_await ringlet::sleep_for(100us);
      victim.crash();
      at_crash = progress;
      co_await ringlet::yield();
    };
    const auto killer = (seed % 5 == 0 ? victim : world.tester()).spawn(crash);
    world.run_for(1s);
    REQUIRE(work.is_finished());
    REQUIRE(live == 0);
    REQUIRE(progress == at_crash);
  });
}

TEST_CASE("the destructors have run when the test's own crash returns", "[once]") {
  std::atomic<int> live = 0;
  sim::world world(1);
  const sim::host victim = world.add_host("victim");
  victim.start([&] { return test::parked(live); });
  for (const auto end : {&sim::host::restart, &sim::host::power_off}) {
    world.run_for(1ms);
    REQUIRE(live == 1);
    (victim.*end)();
    CHECK(live == 0);
  }
}

TEST_CASE("a world's end frees its programs, even if they hold its sockets", "[once]") {
  std::weak_ptr<net::tcp_listener> watched;
  {
    sim::world world(1);
    const auto port =
        std::make_shared<net::tcp_listener>(net::tcp_listener::bind(net::endpoint::any(7)).value());
    watched = port;
    world.tester().start([port] { return test::forever(); });
    world.run_for(1ms);
  }
  CHECK(watched.expired());
}

TEST_CASE("a world's end kills a host that a destructor restarts", "[once]") {
  std::atomic<int> live = 0;
  {
    sim::world world(1);
    const sim::host server = world.add_host("server");
    server.start([alive = test::tracked(live)] { return test::forever(); });
    const auto outage = [server]() -> task<> {
      server.crash();
      const std::shared_ptr<void> repair(nullptr, [server](void*) { server.restart(); });
      co_await test::forever();
    };
    world.tester().spawn(outage).detach();
    world.run_for(1ms);
  }
  CHECK(live == 0);
}

TEST_CASE("a crash frees a lock that was on its way to a task", "[once]") {
  ringlet::semaphore disk(1);
  const auto plain = [&]() -> task<> { const auto held = co_await disk.acquire(); };
  const auto selecting = [&]() -> task<> {
    const auto held = co_await ringlet::select(disk.acquire(), ringlet::sleep_for(1h));
  };
  sim::world world(1);
  const sim::host victim = world.add_host("victim");
  ringlet::permit first = disk.try_acquire();
  const auto waiting = GENERATE(true, false) ? victim.spawn(plain) : victim.spawn(selecting);
  world.run_for(1ms);
  first.release();
  REQUIRE(disk.available() == 0);
  victim.crash();
  CHECK(disk.available() == 1);
}

TEST_CASE("a crash leaks no connection that was on its way to a task", "[once]") {
  sim::for_each_seed(100, [](std::uint64_t seed) {
    connected to(seed);
    to.world.set_links({.latency = 0us, .jitter = 0us});
    to.world.block_on([&]() -> task<> {
      const auto second = co_await net::tcp_stream::connect("server:7");
      to.server.crash();
    });
    REQUIRE(to.world.dump_tasks().empty());
  });
}

TEST_CASE("a host's clock runs at its own rate, also for timers that are set", "[once]") {
  sim::world world(1);
  const sim::host fast = world.add_host("fast");
  const auto seconds = [&] { return std::chrono::duration<double>(world.elapsed()).count(); };
  fast.set_clock_rate(2);
  world.block_on(fast, ringlet::sleep_for(10s));
  CHECK(std::abs(seconds() - 5) < 1e-5);

  auto sleeper = fast.spawn(ringlet::sleep_for(10s));
  world.run_for(1s);
  fast.set_clock_rate(0.1);
  world.wait_for(std::move(sleeper));
  CHECK(std::abs(seconds() - (6 + 80)) < 1e-4);
  for (const double rate : {0.0, -1.0, 1e9, std::nan("")})
    CHECK_THROWS_AS(fast.set_clock_rate(rate), std::invalid_argument);
}

TEST_CASE("a signal reaches its host's signal set, or kills the process", "[once]") {
  sim::world world(1);
  const sim::host server = world.add_host("server");
  auto heard = server.spawn([]() -> task<int> {
    ringlet::signal_set signals{SIGTERM, SIGHUP};
    co_return co_await signals.next();
  });
  world.run_for(1ms);
  server.send_signal(SIGHUP);
  const int number = world.wait_for(std::move(heard));
  CHECK(number == SIGHUP);
  CHECK(server.is_up());
  server.send_signal(SIGHUP);
  CHECK_FALSE(server.is_up());
}

TEST_CASE("two thousand hosts talk to one server", "[once]") {
  connected to(1);
  std::vector<ringlet::join_handle<std::string>> clients;
  clients.reserve(2000);
  for (int i = 0; i < 2000; ++i)
    clients.push_back(
        to.world.add_host(std::to_string(i) + ".client").spawn([i]() -> task<std::string> {
          auto stream = (co_await net::tcp_stream::connect("server:7")).value();
          const std::string number = std::to_string(i);
          (co_await stream.send(number)).value();
          co_return std::string((co_await stream.receive()).value().text());
        }));
  for (int i = 0; i < 2000; ++i)
    REQUIRE(to.world.wait_for(std::move(clients[i])) == std::to_string(i));
}
