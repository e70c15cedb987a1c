#include "support/runtime.hpp"

#include <stdexcept>

using namespace ringlet;

namespace {

/// Returns in a task that has been cancelled.
task<> become_cancelled() { static_cast<void>(co_await catch_cancellation(test::forever())); }

}  // namespace

TEST_CASE("timeout yields the value of work that is in time") {
  CHECK(test::run(timeout(1h, test::fib(10))).value() == 55);
  CHECK(test::run(timeout(1h, sleep_for(1ms))).has_value());
  CHECK(test::run(timeout(std::chrono::hours::max(), yield())).has_value());
}

TEST_CASE("timeout reports timed_out after the work has stopped") {
  std::atomic<int> live = 0;
  test::run([&]() -> task<> {
    const auto outcome = co_await timeout(1ms, when_all(test::parked(live), test::parked(live)));
    CHECK(outcome.error() == std::errc::timed_out);
    CHECK(live == 0);
    const auto expired = co_await timeout(clock::now() - 1s, test::forever());
    CHECK(expired.error() == std::errc::timed_out);
  });
}

TEST_CASE("timeout passes on a result's own error, and exceptions") {
  const auto refused = []() -> task<result<int>> { co_return std::errc::connection_refused; };
  const result<int> outcome = test::run(timeout(1h, refused));
  CHECK(outcome.error() == std::errc::connection_refused);

  const auto throws = []() -> task<> {
    co_await yield();
    throw std::runtime_error("inside");
  };
  CHECK_THROWS_WITH(test::run(timeout(1h, throws)), "inside");
}

TEST_CASE("work that succeeds after its deadline delivers its value") {
  const auto late = []() -> task<int> {
    co_await become_cancelled();
    co_return 5;
  };
  CHECK(test::run(timeout(0s, late)).value() == 5);
}

TEST_CASE("an outer timeout unwinds through an inner one") {
  bool went_on = false;
  const auto inner = [&]() -> task<> {
    static_cast<void>(co_await timeout(1h, test::forever()));
    went_on = true;
  };
  CHECK(test::run(timeout(1ms, inner)).error() == std::errc::timed_out);
  CHECK_FALSE(went_on);
}

TEST_CASE("a loop cannot swallow its cancellation") {
  int caught = 0;
  const auto stubborn = [&]() -> task<> {
    for (;;) {
      try {
        co_await sleep_for(10us);
      } catch (...) {
        ++caught;
      }
    }
  };
  CHECK(test::run(timeout(2ms, stubborn)).error() == std::errc::timed_out);
  CHECK(caught == 0);
}

TEST_CASE("a computation through when_all can be cancelled") {
  for (const unsigned threads : {1, 4})
    CHECK(test::run(threads, timeout(5ms, test::fib(80))).error() == std::errc::timed_out);
}

TEST_CASE("a cancelled task unwinds at its very next await") {
  const auto survives = [](auto next_await) {
    const auto cancelled = [&]() -> task<> {
      co_await become_cancelled();
      co_await shield(test::fib(12));
      static_cast<void>(co_await next_await());
    };
    return test::run(timeout(0s, cancelled)).has_value();
  };
  CHECK_FALSE(survives([] { return yield(); }));
  CHECK_FALSE(survives([] { return sleep_for(0s); }));
  CHECK_FALSE(survives([] { return test::fib(2); }));
  CHECK_FALSE(survives([] { return when_any(test::fib(1)); }));
  CHECK_FALSE(survives([] { return timeout(1h, yield()); }));
  CHECK_FALSE(survives([] { return with_group([](task_group&) { return test::fib(1); }); }));
}

TEST_CASE("a shield lets clean-up code await") {
  bool cleaned = false;
  const auto careful = [&]() -> task<> {
    const result<> work = co_await catch_cancellation(test::forever());
    CHECK(work.error() == std::errc::operation_canceled);
    const result<> bounded = co_await shield(timeout(1ms, test::forever()));
    CHECK(bounded.error() == std::errc::timed_out);
    cleaned = true;
    co_await test::forever();
  };
  CHECK(test::run(timeout(1ms, careful)).error() == std::errc::timed_out);
  CHECK(cleaned);
}

TEST_CASE("a shared deadline ends a loop of steps that never wait") {
  const auto steps = []() -> task<std::error_code> {
    const clock::time_point deadline = clock::now() + 1ms;
    for (;;) {
      const result<long> step = co_await timeout(deadline, test::fib(2));
      if (!step) co_return step.error();
    }
  };
  CHECK(test::run(steps) == std::errc::timed_out);
}

TEST_CASE("a cancelled task that throws operation_canceled counts as cancelled") {
  const auto insists = []() -> task<> { (co_await catch_cancellation(test::forever())).value(); };
  CHECK(test::run(timeout(0s, insists)).error() == std::errc::timed_out);
}
