#include "support/runtime.hpp"

#include <memory>
#include <stdexcept>

using namespace ringlet;

namespace {

generator<long> count_up(long end, std::atomic<int>& live) {
  const test::tracked alive(live);
  for (long i = 0; i < end; ++i) {
    if (i % 1000 == 1) co_await test::fib(10);
    if (i % 100'000 == 2) co_await sleep_for(10us);
    co_yield i;
  }
}

generator<std::unique_ptr<long>> boxed(generator<long> source) {
  while (const auto number = co_await source.next()) co_yield std::make_unique<long>(*number);
}

}  // namespace

TEST_CASE("generators await, nest, and end") {
  std::atomic<int> live = 0;
  const long sum = test::run([&]() -> task<long> {
    auto numbers = boxed(count_up(300'000, live));
    long total = 0;
    while (const auto number = co_await numbers.next()) total += **number;
    const auto after_the_end = co_await numbers.next();
    co_return after_the_end ? -1 : total;
  });
  CHECK(sum == 300'000L * 299'999 / 2);
  CHECK(live == 0);
}

TEST_CASE("a loop over an endless generator can be cancelled") {
  std::atomic<int> live = 0;
  const auto outcome = test::run(1, timeout(1ms, [&]() -> task<> {
                                   const auto ones = [](test::tracked) -> generator<int> {
                                     for (;;) co_yield 1;
                                   };
                                   auto endless = ones(test::tracked(live));
                                   for (;;) co_await endless.next();
                                 }));
  CHECK(outcome.error() == std::errc::timed_out);
  CHECK(live == 0);
}

TEST_CASE("a generator that threw or was cut off does not look complete") {
  const auto one_then = [](bool fail) -> generator<int> {
    co_yield 1;
    if (fail) throw std::runtime_error("planted");
    co_await test::forever();
  };
  runtime rt(test::options());
  auto failing = one_then(true);
  CHECK(rt.block_on(failing.next()) == 1);
  CHECK_THROWS_WITH(rt.block_on(failing.next()), "planted");
  CHECK_THROWS_AS(rt.block_on(failing.next()), std::system_error);

  auto stalling = one_then(false);
  CHECK(rt.block_on(stalling.next()) == 1);
  CHECK(rt.block_on(timeout(1ms, stalling.next())).error() == std::errc::timed_out);
  CHECK_THROWS_AS(rt.block_on(stalling.next()), std::system_error);
}
