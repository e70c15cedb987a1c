#include "support/runtime.hpp"

#include <array>

using namespace ringlet;

namespace {

/// True if every task of a tree that forks, sleeps and spawns has the given priority.
task<bool> all_at(priority expected, int depth) {
  if (depth == 0) {
    co_await sleep_for(1us);
    co_return current_priority() == expected;
  }
  co_await test::fib(12);
  auto [forked, spawned] =
      co_await when_all(all_at(expected, depth - 1), spawn(all_at(expected, depth - 1)));
  co_return forked&& spawned&& current_priority() == expected;
}

}  // namespace

TEST_CASE("waiting tasks run by priority") {
  const std::string order = test::run(1, []() -> task<std::string> {
    std::string seen;
    const auto note = [&](char name) -> task<> {
      seen += name;
      co_return;
    };
    auto low = spawn(priority::low, note('l'));
    auto normal = spawn(note('n'));
    auto high = spawn(priority::high, note('h'));
    co_await low;
    co_return seen;
  });
  CHECK(order == "hnl");
}

TEST_CASE("children inherit their priority wherever they run, and parents keep theirs") {
  const auto outcomes = test::run([]() -> task<std::array<bool, 4>> {
    auto [low, normal, high] = co_await when_all(
        with_priority(priority::low, all_at(priority::low, 7)), all_at(priority::normal, 7),
        with_priority(priority::high, all_at(priority::high, 7)));
    co_await with_group([](task_group& group) -> task<> {
      group.spawn(priority::low, sleep_for(1ms));
      co_return;
    });
    co_return {low, normal, high, current_priority() == priority::normal};
  });
  CHECK(outcomes == std::array{true, true, true, true});
}

TEST_CASE("no priority starves, behind tasks that yield or behind a tree") {
  const bool busy_with_trees = GENERATE(false, true);
  const auto hog = [&]() -> task<> {
    for (;;) {
      if (busy_with_trees) co_await test::fib(60);
      co_await yield();
    }
  };
  runtime rt(test::options(1));
  for (const priority rank : {priority::high, priority::high, priority::normal})
    rt.spawn(rank, hog).detach();
  for (const priority rank : {priority::low, priority::normal}) {
    rt.spawn(rank, sleep_for(1ms)).get();
    CHECK(rt.spawn(rank, test::fib(20)).get() == 6765);
  }
}

TEST_CASE("cancellation and exceptions cross a change of priority") {
  CHECK(test::run(timeout(1ms, with_priority(priority::low, test::forever()))).error() ==
        std::errc::timed_out);
  const auto fail = []() -> task<> {
    co_await yield();
    throw std::runtime_error("planted");
  };
  CHECK_THROWS_WITH(test::run(with_priority(priority::high, fail)), "planted");
}
