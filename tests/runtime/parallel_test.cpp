#include "support/runtime.hpp"

#include <array>
#include <climits>
#include <functional>
#include <list>
#include <numeric>
#include <stdexcept>

using namespace ringlet;

namespace {

task<int> echo_after(int number, bool suspend) {
  if (suspend) co_await yield();
  co_return number;
}

}  // namespace

TEST_CASE("when_all over a range yields the values in order") {
  const int count = GENERATE(0, 1, 2, 16, 17, 1000, 100'000);
  std::vector<task<int>> tasks;
  tasks.reserve(count);
  for (int i = 0; i < count; ++i) tasks.push_back(echo_after(i, i % 3 == 1));
  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  const std::vector<int> values = test::run(when_all(std::move(tasks)));
  CHECK(values == expected);
}

TEST_CASE("when_all takes any range of any work") {
  std::list<std::function<task<std::string>()>> functions;
  for (const char* word : {"one", "two"})
    functions.emplace_back([word]() -> task<std::string> { co_return word; });
  CHECK(test::run(when_all(functions)) == std::vector<std::string>{"one", "two"});

  const auto truth = [](bool value) -> task<bool> { co_return value; };
  CHECK(test::run(when_all(std::array{truth(true), truth(false)})) == std::vector{true, false});
}

TEST_CASE("one that throws stops all the others of a range") {
  const int count = GENERATE(5, 200);
  std::atomic<int> live = 0;
  std::vector<task<>> tasks;
  tasks.reserve(count + 1);
  for (int i = 0; i < count; ++i) tasks.push_back(test::parked(live));
  tasks.push_back(as_task([&]() -> task<> {
    co_await test::until([&] { return live == count; });
    throw std::runtime_error("planted");
  }));
  CHECK_THROWS_WITH(test::run(when_all(std::move(tasks))), "planted");
  CHECK(live == 0);
}

TEST_CASE("parallel_for visits each element once") {
  const unsigned threads = GENERATE(1, 4);
  std::vector<int> visits(GENERATE(0, 1, 2, 63, 300'001));
  test::run(threads, parallel_for(visits, [](int& each) { ++each; }));
  test::run(threads, parallel_for(0, visits.size(), [&](std::size_t i) { ++visits[i]; }));
  CHECK(std::ranges::count(visits, 2) == std::ssize(visits));
}

TEST_CASE("parallel_reduce combines in order, up to the ends of its index type") {
  const auto letter = [](int i) { return std::string(1, static_cast<char>('a' + (i % 26))); };
  std::string expected;
  for (int i = 0; i < 20'000; ++i) expected += letter(i);
  CHECK(test::run(parallel_reduce(0, 20'000, std::string(), letter, std::plus())) == expected);

  const auto sum = [](auto first, auto last) {
    return test::run(parallel_reduce(first, last, 0L, [](long i) { return i; }, std::plus()));
  };
  CHECK(sum(std::int16_t{INT16_MIN}, std::int16_t{INT16_MAX}) == -65535);
  CHECK(sum(INT_MAX - 2, INT_MAX) == (2L * INT_MAX) - 3);
  CHECK(sum(5, -5) == 0);
}

TEST_CASE("two long iterations run at the same time") {
  std::atomic<int> inside = 0;
  test::run(2, parallel_for(0, 2, [&](int) {
              ++inside;
              test::block_until([&] { return inside == 2; });
            }));
  CHECK(inside == 2);
}

TEST_CASE("an endless loop lets a timer fire on its only worker, and stops") {
  std::atomic<long> visits = 0;
  const auto count = [&](long) { visits.fetch_add(1, std::memory_order_relaxed); };
  CHECK(test::run(1, timeout(2ms, parallel_for(0, LONG_MAX, count))).error() ==
        std::errc::timed_out);
}

TEST_CASE("an exception ends a parallel loop") {
  const auto fail_early = [](long i) {
    if (i == 1000) throw std::runtime_error("planted");
  };
  CHECK_THROWS_WITH(test::run(parallel_for(0, LONG_MAX, fail_early)), "planted");
}

TEST_CASE("a reduction over elements that are made on demand keeps none of them by reference") {
  const std::vector<bool> flags(1000, true);
  CHECK(test::run(parallel_reduce(flags, 0L, std::identity(), std::plus())) == 1000);
}
