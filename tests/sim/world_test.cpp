#include <ringlet/net/tcp.hpp>
#include <ringlet/net/udp.hpp>
#include <ringlet/net/unix.hpp>

#include "support/runtime.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <set>

namespace net = ringlet::net;
namespace sim = ringlet::sim;

namespace {

/// Sets `RINGLET_SEED` while it lives.
struct replaying : ringlet::detail::immovable {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  explicit replaying(const std::string& seed) { setenv("RINGLET_SEED", seed.c_str(), 1); }
  ~replaying() { unsetenv("RINGLET_SEED"); }
  // NOLINTEND(concurrency-mt-unsafe)
};

std::string failure_of(auto run) {
  try {
    run();
  } catch (const sim::failure& failure) {
    return failure.what();
  }
  return "none";
}

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

/// A lock service with a planted race: it looks at the lock, writes its log, and only then takes
/// it.
class lock_service {
 public:
  task<> serve() {
    auto port = net::udp_socket::bind(net::endpoint::any(1)).value();
    co_await ringlet::with_group([&](ringlet::task_group& requests) -> task<> {
      for (std::array<char, 1> request{};;)
        requests.spawn(answer(port, (co_await port.receive(request)).value().from));
    });
  }

 private:
  task<> answer(net::udp_socket& port, net::endpoint client) {
    const bool is_free = !taken_;
    co_await ringlet::blocking("write the log", [] {});
    taken_ = true;
    (co_await port.send_to(std::string_view(is_free ? "y" : "n"), client)).value();
  }

  bool taken_ = false;
};

task<bool> gets_lock(net::endpoint service) {
  co_await ringlet::sleep_for(1ms);
  auto port = net::udp_socket::bind(net::endpoint::any(0)).value();
  (co_await port.send_to("?", service)).value();
  std::array<char, 1> reply{};
  co_return (co_await port.receive(reply)).value().text() == "y";
}

void contend_for_lock(std::uint64_t seed) {
  lock_service service;
  sim::world world(seed);
  world.set_links({.jitter = 1ms});
  const sim::host server = world.add_host("server");
  server.start([&] { return service.serve(); });
  const net::endpoint address = net::endpoint::parse(server.address(), 1).value();
  auto first = world.add_host("first").spawn(gets_lock(address));
  const bool second_has_it = world.block_on(world.add_host("second"), gets_lock(address));
  if (world.wait_for(std::move(first)) && second_has_it)
    throw std::runtime_error(std::to_string(world.elapsed().count()));
}

task<> note(std::string& order, char letter) {
  order += letter;
  co_return;
}

task<> hold_and_take(ringlet::mutex& first, ringlet::mutex& second) {
  const ringlet::permit one = co_await first.lock();
  co_await ringlet::sleep_for(1s);
  const ringlet::permit other = co_await second.lock();
}

task<int> nest(int depth) {
  if (depth > 0) co_return 1 + co_await nest(depth - 1);
  co_await ringlet::sleep_for(1s);
  co_return 0;
}

}  // namespace

TEST_CASE("a sweep finds a planted race, and its seed replays it", "[once]") {
  std::vector<std::uint64_t> tried;
  const auto sweep = [&]() -> std::string {
    try {
      sim::for_each_seed(10'000, [&](std::uint64_t seed) {
        tried.push_back(seed);
        contend_for_lock(seed);
      });
    } catch (const std::runtime_error& two_holders) {
      return two_holders.what();
    }
    return {};
  };
  const std::string when = sweep();
  REQUIRE_FALSE(when.empty());
  CHECK(tried.size() > 1);  // Most runs do not show it.

  const std::uint64_t culprit = std::exchange(tried, {}).back();
  const replaying only(" " + std::to_string(culprit) + "\r\n");
  CHECK(sweep() == when);
  CHECK(tried == std::vector{culprit});
}

TEST_CASE("a seed that is no number is refused", "[once]") {
  const replaying only(GENERATE("x", "-1", "12 13", "99999999999999999999"));
  CHECK_THROWS_AS(sim::for_each_seed(1, [](std::uint64_t) {}), std::invalid_argument);
}

TEST_CASE("the seed decides the order of tasks and the random numbers", "[once]") {
  const auto story = [](std::uint64_t seed) {
    std::string order;
    sim::world world(seed);
    world.block_on(ringlet::when_all(note(order, 'a'), note(order, 'b'), note(order, 'c')));
    return std::pair(order, ringlet::random_generator()());
  };
  std::set<std::string> orders;
  std::set<std::uint64_t> numbers;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const auto first = story(seed);
    CHECK(story(seed) == first);
    orders.insert(first.first);
    numbers.insert(first.second);
  }
  CHECK(orders.size() == 6);
  CHECK(numbers.size() == 100);
}

TEST_CASE("time jumps to the next deadline", "[once]") {
  sim::world world(1, {.time_limit = 24h * 400});
  const auto before = ringlet::clock::wall_time();
  world.block_on(ringlet::sleep_for(24h * 365));
  CHECK(world.elapsed() >= 24h * 365);
  CHECK(world.elapsed() < 24h * 365 + 2us);
  CHECK(ringlet::clock::wall_time() - before == world.elapsed());

  const auto then = world.elapsed();
  world.run_for(5s);
  CHECK(world.elapsed() == then + 5s);
  CHECK_FALSE(world.run_until([] { return false; }, 25ms));
  CHECK(world.elapsed() == then + 5025ms);
}

TEST_CASE("a task that never stops yielding does not stop the clock", "[once]") {
  sim::world world(1);
  const auto outcome = world.block_on(ringlet::timeout(20ms, []() -> task<> {
    for (ringlet::mutex lock;;) {
      const ringlet::permit held = co_await lock.lock();
      co_await test::fib(3);
    }
  }));
  CHECK(outcome.error() == std::errc::timed_out);
}

TEST_CASE("a busy task does not starve those of a lower priority", "[once]") {
  using enum ringlet::priority;
  sim::world world(1, {.time_limit = 10ms});
  const auto spin = []() -> task<> {
    for (;;) co_await ringlet::yield();
  };
  const auto busy = world.tester().spawn(ringlet::with_priority(high, spin));
  for (const ringlet::priority rank : {normal, low})
    CHECK(world.block_on(ringlet::with_priority(rank, test::fib(5))) == 5);
}

TEST_CASE("the toolkit runs in a simulation", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    sim::world world(seed);
    REQUIRE(world.block_on(test::fib(18)) == 2584);
    REQUIRE(world.block_on(nest(20'000)) == 20'000);
    REQUIRE(world.block_on(ringlet::blocking([] { return ringlet::worker_index(); })) ==
            std::nullopt);
    REQUIRE_THROWS_AS(world.block_on(ringlet::blocking([] { throw std::range_error("x"); })),
                      std::range_error);

    std::vector<int> squares(1000);
    world.block_on(ringlet::parallel_for(0, 1000, [&](int i) { squares[i] = i * i; }));
    REQUIRE(std::accumulate(squares.begin(), squares.end(), 0) == 332'833'500);

    auto [to, from] = ringlet::make_channel<int>(2);
    auto producer = world.add_host("producer").spawn([to = std::move(to)]() -> task<> {
      for (int i = 1; i <= 100; ++i) (co_await to.send(i)).value();
    });
    int sum = 0;
    while (const auto item = world.block_on(from.receive())) sum += *item;
    REQUIRE(sum == 5050);
  });
}

TEST_CASE("a deadlock ends the run with every task's stack", "[once]") {
  sim::world world(3);
  ringlet::mutex left;  // After the world: the failure must end the tasks before these go.
  ringlet::mutex right;
  const auto other = world.add_host("other").spawn(ringlet::named("b", hold_and_take(right, left)));
  const std::string message =
      failure_of([&] { world.block_on(ringlet::named("a", hold_and_take(left, right))); });
  CAPTURE(message);
  CHECK(mentions(message, "with seed 3, after 1.0000"));
  CHECK(mentions(message, "deadlock"));
  CHECK(mentions(message, "host \"tester\":\ntask \"a\" waits for a lock"));
  CHECK(mentions(message, "host \"other\":\ntask \"b\" waits for a lock"));
  CHECK(mentions(message, "world_test.cpp:"));
  CHECK(mentions(message, "hold_and_take"));
  CHECK(other.is_finished());
  CHECK(mentions(failure_of([&] { world.run_for(1s); }), "failed before"));
}

TEST_CASE("tasks that await each other's handles are destroyed with their process", "[once]") {
  const bool cancelled_before = GENERATE(false, true);
  std::atomic<int> live = 0;
  std::array<ringlet::join_handle<>, 2> handles;
  sim::world world(1);
  const sim::host host = world.add_host("host");
  for (const std::size_t i : {0, 1})
    handles.at(i) = host.spawn([&, i]() -> task<> {
      const test::tracked local(live);
      co_await handles.at(1 - i);
    });
  world.run_for(1s);
  if (cancelled_before) handles[0].cancel();
  world.run_for(1s);
  CHECK(live == 2);
  host.crash();
  CHECK(live == 0);
}

TEST_CASE("a wait that never ends meets the time limit", "[once]") {
  sim::world world(1, {.time_limit = 1min});
  const std::string message = failure_of([&] {
    world.block_on([]() -> task<> {
      for (;;) co_await ringlet::sleep_for(7s);
    });
  });
  CHECK(mentions(message, "time limit"));
  CHECK(mentions(message, "waits for a timer (due in 7.000 s)"));
}

TEST_CASE("an exception from a host's program fails the run", "[once]") {
  sim::world world(1);
  world.add_host("db").start([]() -> task<> {
    co_await ringlet::sleep_for(1s);
    throw std::runtime_error("out of disk");
  });
  CHECK(mentions(failure_of([&] { world.run_for(1h); }), "host \"db\" threw: out of disk"));
}

TEST_CASE("what cannot be simulated is refused, and reaches nothing real", "[once]") {
  const std::error_code refused = ringlet::errc::not_simulated;
  auto real = net::udp_socket::bind(net::endpoint::loopback(0)).value();
  std::optional<net::udp_socket> left_over;
  {
    sim::world world(1);
    CHECK(world.block_on(ringlet::file::open("/dev/null")).error() == refused);
    CHECK(world.block_on(ringlet::status_of("/")).error() == refused);
    CHECK(world.block_on(ringlet::unlink_file("/nowhere")).error() == refused);
    CHECK(world.block_on(ringlet::process::spawn({"true"})).error() == refused);
    CHECK(world.block_on(net::unix_stream::connect("@nobody")).error() == refused);
    CHECK(net::unix_stream::pair().error() == refused);
    CHECK(world.block_on(real.send_to("x", real.local_endpoint())).error() == refused);
    CHECK_THROWS_AS(ringlet::runtime(), std::logic_error);
    CHECK_THROWS_AS(sim::world(2), std::logic_error);
    CHECK_THROWS_AS(world.block_on(ringlet::blocking([&] { world.run_for(1s); })),
                    std::logic_error);

    left_over = net::udp_socket::bind(real.local_endpoint()).value();
    const auto send = [&] { return left_over->send_to("x", real.local_endpoint()); };
    CHECK(world.block_on(world.add_host("other"), send).error() == refused);
    CHECK(world.block_on(send));
  }
  std::array<char, 1> heard{};
  CHECK(test::run(ringlet::timeout(1ms, real.receive(heard))).error() == std::errc::timed_out);
  CHECK(test::run(left_over->receive(heard)).error() == refused);
}
