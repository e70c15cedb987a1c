#include "support/runtime.hpp"

#include <memory>
#include <stdexcept>

using namespace ringlet;

namespace {

task<int> value(int n) { co_return n; }

task<> throw_when(auto holds, const char* what) {
  co_await test::until(holds);
  throw std::runtime_error(what);
}

/// Returns only if `count` of them run at the same moment.
task<> meet(std::atomic<int>& present, int count) {
  ++present;
  test::block_until([&] { return present >= count; });
  co_return;
}

}  // namespace

TEST_CASE("when_all computes fib on any number of workers") {
  for (const unsigned threads : {1, 2, 7}) CHECK(test::run(threads, test::fib(24)) == 46368);
}

TEST_CASE("when_all yields values of every kind, in order") {
  const auto [number, nothing, pointer, nested] = test::run(when_all(
      value(1), sleep_for(1ms),
      []() -> task<std::unique_ptr<int>> { co_return std::make_unique<int>(3); },
      when_all(value(4), value(5))));
  CHECK(number == 1);
  CHECK(*pointer == 3);
  CHECK(nested == std::tuple(4, 5));
}

TEST_CASE("when_all takes one child, or many that suspend") {
  const auto late = [](int n) -> task<int> {
    co_await yield();
    co_return n;
  };
  CHECK(test::run(when_all(late(1))) == std::tuple(1));
  CHECK(test::run(when_all(late(0), late(1), value(2), late(3), late(4), late(5), late(6), late(7),
                           late(8))) == std::tuple(0, 1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_CASE("children of when_all run in parallel") {
  runtime rt(test::options(3));
  std::atomic<int> present = 0;
  rt.block_on(when_all(meet(present, 3), meet(present, 3), meet(present, 3)));
  CHECK(test::total(rt, &worker_metrics::steals) + test::total(rt, &worker_metrics::rescues) >= 2);
}

TEST_CASE("an exception stops the siblings before it arrives") {
  std::atomic<int> live = 0;
  test::run([&]() -> task<> {
    const auto finishes = [&]() -> task<test::tracked> { co_return test::tracked(live); };
    try {
      co_await when_all(finishes, test::parked(live), throw_when([&] { return live >= 2; }, "no"));
      FAIL("nothing was thrown");
    } catch (const std::runtime_error&) {
      CHECK(live == 0);
    }
  });
}

TEST_CASE("of two exceptions one is thrown and the other reported") {
  const test::captured_log log;
  const auto now = [] { return true; };
  CHECK_THROWS_WITH(test::run(1, when_all(throw_when(now, "first"), throw_when(now, "second"))),
                    "first");
  CHECK(log.lines() == std::vector<std::string>{"a task threw after its sibling had: second"});
}

TEST_CASE("when_any stops the losers before it yields") {
  std::atomic<int> live = 0;
  test::run([&]() -> task<> {
    const auto [lost, won] =
        co_await when_any(test::parked(live), test::until([&] { return live == 1; }));
    CHECK(live == 0);
    CHECK_FALSE(lost);
    CHECK(won);
  });
}

TEST_CASE("when_any keeps every result that was produced") {
  CHECK(test::run(when_any(value(1), value(2))) == std::tuple(1, 2));
}

TEST_CASE("an exception from one side of a race arrives") {
  CHECK_THROWS_WITH(test::run(when_any(test::forever(), throw_when([] { return true; }, "side"))),
                    "side");
}
