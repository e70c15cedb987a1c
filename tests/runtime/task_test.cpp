#include "support/runtime.hpp"

#include <unistd.h>

#include <coroutine>
#include <memory>
#include <stdexcept>

using namespace ringlet;

namespace {

task<int> ready(int value) { co_return value; }

task<int> fail(bool after_suspending) {
  if (after_suspending) co_await yield();
  throw std::runtime_error("failed");
}

task<int> chain(int depth, task<> at_the_end) {
  if (depth > 0) co_return 1 + co_await chain(depth - 1, std::move(at_the_end));
  co_await at_the_end;
  co_return 0;
}

task<> nothing() { co_return; }

/// Every combinator in turn, so that each has to bound its own nesting.
task<> mixed_chain(int depth, task<> end) {
  if (depth == 0) co_return co_await end;
  task<> rest = mixed_chain(depth - 1, std::move(end));
  // NOLINTBEGIN(bugprone-use-after-move): one branch is taken.
  if (depth % 6 == 0) co_await when_all(std::move(rest), nothing());
  if (depth % 6 == 1) co_await when_all(nothing(), std::move(rest));
  if (depth % 6 == 2) static_cast<void>(co_await timeout(1h, std::move(rest)));
  if (depth % 6 == 3) co_await when_any(std::move(rest), test::forever());
  if (depth % 6 == 4) co_await spawn(std::move(rest));
  if (depth % 6 == 5) co_await with_group([&](task_group&) { return std::move(rest); });
  // NOLINTEND(bugprone-use-after-move)
}

task<int> fork_chain(int depth) {
  if (depth == 0) co_return 0;
  auto [below, one] = co_await when_all(fork_chain(depth - 1), ready(1));
  co_return below + one;
}

struct answered_by_a_thread {
  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> waiting) const {
    std::thread([waiting] { waiting.resume(); }).detach();
  }
  int await_resume() const noexcept { return 42; }
};

}  // namespace

TEST_CASE("a task runs nothing until it is awaited, and frees its arguments if it never is") {
  std::atomic<int> live = 0;
  bool ran = false;
  {
    const auto unused = [](test::tracked, bool& flag) -> task<> {
      flag = true;
      co_return;
    }(test::tracked(live), ran);
    const auto pack = when_all(ready(1), [held = test::tracked(live)] { return ready(2); });
    CHECK(live == 2);
  }
  CHECK(live == 0);
  CHECK_FALSE(ran);
}

TEST_CASE("a task returns move-only values") {
  const auto make = []() -> task<std::unique_ptr<int>> { co_return std::make_unique<int>(7); };
  CHECK(*test::run([&]() -> task<std::unique_ptr<int>> { co_return co_await make(); }) == 7);
}

TEST_CASE("exceptions pass through co_await and block_on") {
  for (const bool suspends : {false, true}) {
    CHECK_THROWS_WITH(test::run([&]() -> task<int> { co_return co_await fail(suspends); }),
                      "failed");
    CHECK(test::run([&]() -> task<int> {
            try {
              co_return co_await fail(suspends);
            } catch (const std::runtime_error&) {
              co_return -1;
            }
          }) == -1);
  }
}

TEST_CASE("several awaits in one expression each get their own value") {
  CHECK(test::run([]() -> task<long> {
          co_return std::get<1>(co_await when_all(yield(), ready(1))) + co_await test::fib(10) +
              std::get<0>(co_await when_all(ready(100), sleep_for(1us)));
        }) == 156);
}

TEST_CASE("ten million ready awaits in a loop use no stack", "[once]") {
  CHECK(test::run([]() -> task<int> {
          int sum = 0;
          for (int i = 0; i < 10'000'000; ++i) sum += co_await ready(1);
          co_return sum;
        }) == 10'000'000);
}

TEST_CASE("a chain 100,000 deep fits the stack") {
  constexpr int depth = 100'000;
  CHECK(test::run(chain(depth, nothing())) == depth);
  CHECK(test::run(chain(depth, as_task(sleep_for(1us)))) == depth);
  CHECK(test::run(fork_chain(depth)) == depth);
  CHECK_THROWS_WITH(test::run(mixed_chain(600, as_task([]() -> task<> { co_await fail(true); }))),
                    "failed");
}

TEST_CASE("a chain 100,000 deep is cancelled without overflowing the stack") {
  constexpr int depth = 100'000;
  std::atomic<int> live = 0;
  const auto reached_the_end = [&] { return test::until([&] { return live == 1; }); };
  test::run(when_any(chain(depth, test::parked(live)), reached_the_end));
  CHECK(live == 0);
  test::run(when_any(mixed_chain(depth, test::parked(live)), reached_the_end));
  CHECK(live == 0);
}

TEST_CASE("a task that changes threads sees its new worker") {
  test::run(2, []() -> task<> {
    for (int moves = 0; moves < 10;) {
      const auto before = worker_index();
      const pid_t thread_before = gettid();
      // Whichever child ends last continues the parent, and the second can only start elsewhere.
      std::atomic<bool> stolen = false;
      co_await when_all(
          [&]() -> task<> {
            test::block_until([&] { return stolen.load(); });
            co_return;
          },
          [&]() -> task<> {
            stolen = true;
            std::this_thread::sleep_for(1ms);
            co_return;
          });
      const bool moved = gettid() != thread_before;
      CHECK((worker_index() != before) == moved);
      const long sum = co_await test::fib(8);  // Uses the new worker's deque and frames.
      CHECK(sum == 21);
      moves += moved;
    }
  });
  CHECK_FALSE(worker_index());
}

TEST_CASE("a task comes back to its runtime after a foreign awaitable") {
  test::run([]() -> task<> {
    co_await std::suspend_never();
    const int answer = co_await answered_by_a_thread();
    CHECK(answer == 42);
    CHECK(worker_index());
  });
}
