#include <ringlet/net/tcp.hpp>

#include "support/runtime.hpp"

#include <algorithm>
#include <csignal>

using ringlet::named;
using ringlet::task_dump;
using ringlet::task_info;

namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The task of that name, once a dump shows it in that state.
task_info once_it(const ringlet::runtime& runtime, const std::string& name, const char* state) {
  task_info found;
  test::block_until([&] {
    const task_dump dump = runtime.dump_tasks();
    const auto each = std::ranges::find(dump.tasks, name, &task_info::name);
    if (each != dump.tasks.end()) found = *each;
    return mentions(found.state, state);
  });
  return found;
}

constexpr unsigned inner_line = __LINE__ + 1;
task<> inner(const ringlet::event& go) { co_await go.wait(); }
task<> middle(const ringlet::event& go) { (co_await ringlet::timeout(1h, inner(go))).value(); }
task<> outer(const ringlet::event& go) { co_await ringlet::shield(middle(go)); }

constexpr unsigned hog_line = __LINE__ + 2;
task<> hog(const std::atomic<bool>& released) {
  co_await ringlet::sleep_for(1ms);
  test::block_until([&] { return released.load(); });
}

task<> chain(int depth) {
  if (depth == 0) co_return co_await named("leaf", test::forever());
  co_await ringlet::when_all(chain(depth - 1), ringlet::yield());
}

task<> churn(int depth) {
  if (depth == 0) co_return co_await ringlet::yield();
  co_await ringlet::with_group([depth](ringlet::task_group& group) -> task<> {
    group.spawn(named("member", churn(depth - 1)));
    const auto spawned = ringlet::spawn(ringlet::shield(ringlet::sleep_for(10us)));
    co_await ringlet::when_any(ringlet::shield(churn(depth - 1)), test::forever(), test::fib(6));
  });
}

}  // namespace

TEST_CASE("a dump shows a task's chain of awaits, with their places") {
  ringlet::event go;
  ringlet::runtime runtime(test::options());
  auto waiting = runtime.spawn(named("a", named("b", outer(go))));
  const task_info task = once_it(runtime, "a/b", "waits for an event");
  go.set();

  REQUIRE(task.awaits.size() == 3);
  CHECK(mentions(task.awaits[0].function_name(), "outer"));
  CHECK(task.awaits[0].line() == inner_line + 2);
  CHECK(task.awaits[1].line() == inner_line + 1);
  CHECK(task.awaits[2].line() == inner_line);
  CHECK(mentions(task.awaits[2].file_name(), "dump_test.cpp"));
  waiting.get();
  CHECK(runtime.dump_tasks().tasks.empty());
}

TEST_CASE("a dump says what each task waits for") {
  auto listener = ringlet::net::tcp_listener::bind(ringlet::net::endpoint::loopback(0)).value();
  auto [to, from] = ringlet::make_channel<int>(1);
  std::atomic<bool> released = false;
  ringlet::runtime runtime(test::options());
  const auto check = [&](const char* state, auto work) {
    runtime.spawn(named(state, std::move(work))).detach();
    CHECK(once_it(runtime, state, state).depth == 0);
  };
  check("waits for a timer (due in 35", ringlet::sleep_for(1h));
  check("waits for a connection on descriptor", listener.accept());
  check("waits for an item from a channel or a timer (never due)",
        ringlet::select(from.receive(), ringlet::sleep_for(ringlet::delay::forever())));
  check("waits for a spawned task", []() -> task<> { co_await ringlet::spawn(test::forever()); });
  check("waits for a blocking call (backup)",
        ringlet::blocking("backup", [&] { test::block_until([&] { return released.load(); }); }));
  released = true;
}

TEST_CASE("a dump shows children under their parents, and names as text") {
  ringlet::runtime runtime(test::options(1));
  const auto family = [](ringlet::task_group& group) -> task<> {
    group.spawn(named("member\nforged", test::forever()));
    co_await ringlet::when_all(test::fib(1), named("child", test::forever()));
  };
  const auto running = runtime.spawn(named("parent", ringlet::with_group(family)));
  CHECK(once_it(runtime, "member\nforged", "timer").depth == 1);
  CHECK(once_it(runtime, "child", "timer").depth == 2);

  const task_dump dump = runtime.dump_tasks();
  CHECK(dump.tasks.size() == 4);
  CHECK(dump.to_string().starts_with("task \"parent\" waits for its children\n"));
  CHECK(mentions(dump.to_string(), "\n  task \"member\\nforged\" waits for a timer"));
}

TEST_CASE("a dump needs no stack for a deep tree") {
  ringlet::runtime runtime(test::options());
  const auto running = runtime.spawn(chain(20'000));
  CHECK(once_it(runtime, "leaf", "timer").depth == 20'000);
  CHECK(runtime.dump_tasks().to_string().size() < 20'000UL * 500);
}

TEST_CASE("a dump shows the task that holds the only worker, and those behind it") {
  std::atomic<bool> released = false;
  ringlet::runtime runtime(test::options(1));
  const auto yielding = runtime.spawn(named("polite", []() -> task<> {
    for (;;) co_await ringlet::yield();
  }));
  const auto stuck = runtime.spawn(named("hog", hog(released)));
  task_info seen;
  test::block_until([&] {
    const auto before = runtime.metrics().workers[0].jobs_run;
    std::this_thread::sleep_for(5ms);
    seen = once_it(runtime, "hog", "is running on worker 0");
    return runtime.metrics().workers[0].jobs_run == before && !seen.awaits.empty() &&
           seen.awaits.back().line() == hog_line;
  });
  const auto late = runtime.spawn(test::forever());
  const task_info polite = once_it(runtime, "polite", "is ready to run");
  const task_dump dump = runtime.dump_tasks();
  released = true;

  CHECK(seen.worker == 0U);
  CHECK(polite.awaits.size() == 1);
  CHECK(dump.tasks.back().state == "has not started");
  CHECK(mentions(dump.tasks.back().awaits.at(0).function_name(), "forever"));
}

TEST_CASE("dumps are safe while tasks come and go") {
  ringlet::runtime runtime(test::options());
  const auto busy = runtime.spawn([]() -> task<> {
    for (;;) {
      co_await churn(4);
      static_cast<void>(ringlet::dump_tasks());
    }
  });
  for (int with_members = 0; with_members < 300;) {
    const task_dump dump = runtime.dump_tasks();
    with_members += std::ranges::count(dump.tasks, "member", &task_info::name) > 0;
    std::size_t deepest_allowed = 0;
    for (const task_info& each : dump.tasks)
      if (each.depth > std::exchange(deepest_allowed, each.depth + 1)) FAIL("a task has no parent");
    std::this_thread::yield();
  }
  CHECK_FALSE(busy.is_finished());
}

TEST_CASE("a stall is reported once, with the task's name and place") {
  const test::captured_log log;
  std::atomic<bool> released = false;
  ringlet::runtime_options options = test::options(GENERATE(1U, 2U));
  options.stall_threshold = 20ms;
  ringlet::runtime runtime(options);
  auto stuck = runtime.spawn(named("importer", ringlet::when_all(hog(released))));
  const auto reports = [&] {
    return std::ranges::count_if(log.lines(), [](const std::string& line) {
      return line.starts_with("a child of task \"importer\" has held worker") &&
             mentions(line, "dump_test.cpp:" + std::to_string(hog_line));
    });
  };
  test::block_until([&] { return reports() > 0; });
  std::this_thread::sleep_for(60ms);
  released = true;
  stuck.get();
  CHECK(reports() == 1);
}

TEST_CASE("rescues go on while the log's sink blocks on a stall report") {
  std::atomic<bool> in_sink = false;
  std::atomic<bool> released = false;
  ringlet::log_sink earlier = ringlet::set_log_sink([&](std::string_view /*line*/) {
    in_sink = true;
    test::block_until([&] { return released.load(); });
  });
  {
    ringlet::runtime_options options = test::options(2);
    options.stall_threshold = 5ms;
    ringlet::runtime runtime(options);
    ringlet::event go;
    const auto woken = runtime.spawn([&]() -> task<> {
      co_await go.wait();
      released = true;
    });
    runtime.block_on([&]() -> task<> {
      co_await ringlet::sleep_for(1ms);
      test::block_until([&] { return in_sink.load(); });
      go.set();  // Queues that task behind this one.
      test::block_until([&] { return released.load(); });
    });
  }
  ringlet::set_log_sink(std::move(earlier));
  CHECK(released);
}

TEST_CASE("a dump of the calling task's runtime needs a task", "[once]") {
  CHECK_THROWS_AS(ringlet::dump_tasks(), std::logic_error);
}

TEST_CASE("a real runtime is told by the real clock, also from a world's thread", "[once]") {
  std::atomic<bool> released = false;
  ringlet::runtime runtime(test::options(2));
  const auto sleeper = runtime.spawn(named("sleeper", ringlet::sleep_for(1h)));
  const auto call =
      runtime.spawn(ringlet::blocking([&] { test::block_until([&] { return released.load(); }); }));
  test::block_until([&] { return runtime.metrics().blocking.busy == 1; });
  ringlet::sim::world world(1);
  world.run_for(24h * 365 * 10);
  const std::string state = once_it(runtime, "sleeper", "a timer").state;
  const std::optional<ringlet::blocking_call_info> oldest = runtime.metrics().blocking.oldest;
  released = true;
  CHECK_FALSE(mentions(state, "due in 0.000 s"));
  CHECK((oldest && oldest->age < 24h));
}

TEST_CASE("many tasks that each hold the worker briefly are no stall") {
  using ringlet::clock;
  const test::captured_log log;
  ringlet::runtime_options options = test::options(1);
  options.stall_threshold = 20ms;
  clock::time_point last = clock::now();
  clock::duration longest{};
  const auto note_progress = [&] {
    const clock::time_point before = std::exchange(last, clock::now());
    longest = std::max(longest, last - before);
  };
  const auto hold = [&](clock::duration length) -> task<> {
    std::this_thread::sleep_for(length);
    note_progress();
    co_return;
  };
  ringlet::runtime(options).block_on(ringlet::with_group([&](ringlet::task_group& group) -> task<> {
    // After the quick ones the worker seldom reads its clock.
    for (int i = 0; i < 1030; ++i) group.spawn(hold(i < 1000 ? 0ms : 4ms));
    co_return;
  }));
  note_progress();
  const bool machine_stalled = longest >= 10ms;  // A job ends between two notes.
  CHECK((machine_stalled || log.lines().empty()));
}

TEST_CASE("the chosen signal dumps the tasks although every worker is stuck") {
  const test::captured_log log;
  std::atomic<bool> released = false;
  ringlet::runtime_options options = test::options(1);
  options.dump_signal = SIGUSR2;
  ringlet::runtime runtime(options);
  auto stuck = runtime.spawn(named("hog", hog(released)));
  test::block_until([&] {
    std::raise(SIGUSR2);
    return std::ranges::count(log.lines(), "task \"hog\" is running on worker 0") > 0;
  });
  released = true;
  CHECK(std::ranges::count(log.lines(), "live tasks: 1") > 0);

  options.dump_signal = SIGKILL;
  CHECK_THROWS_AS(ringlet::runtime(options), std::system_error);
}

TEST_CASE("a name changes nothing about values, exceptions and cancelling") {
  std::atomic<int> live = 0;
  CHECK(test::run(named("sum", test::fib(10))) == 55);
  CHECK_THROWS_AS(test::run(named("bad", ringlet::blocking([] { throw std::range_error("x"); }))),
                  std::range_error);
  CHECK(test::run(ringlet::timeout(1ms, named("slow", test::parked(live)))).error() ==
        std::errc::timed_out);
  CHECK(live == 0);
}
