// Stop tokens and callbacks: how other libraries reach into a task.
#include "support/runtime.hpp"

#include <functional>

using namespace ringlet;

TEST_CASE("a stop token cancels work from another thread") {
  std::atomic<int> live = 0;
  const std::stop_source source;
  runtime rt(test::options());
  CHECK(rt.block_on(with_stop_token(source.get_token(), test::fib(10))).value() == 55);

  auto waiting = rt.spawn(with_stop_token(source.get_token(), test::parked(live)));
  auto computing = rt.spawn(with_stop_token(source.get_token(), test::fib(60)));
  test::block_until([&] { return live == 1; });
  source.request_stop();
  CHECK(waiting.get().error() == std::errc::operation_canceled);
  CHECK(computing.get().error() == std::errc::operation_canceled);
  CHECK(live == 0);
  CHECK_FALSE(rt.block_on(with_stop_token(source.get_token(), test::fib(1))).has_value());
}

TEST_CASE("a callback may come at once, from another thread, twice or never") {
  runtime rt(test::options());
  const auto twice = [](const std::function<void(int)>& done) {
    done(1);
    done(2);
  };
  CHECK(rt.block_on(from_callback<int>(twice)).value() == 1);

  std::jthread other;
  CHECK(
      rt.block_on(from_callback([&](callback<> done) { other = std::jthread(std::move(done)); })));
  CHECK(rt.block_on(from_callback([](const callback<>&) {})).error() == errc::channel_closed);

  const auto fail = [](const callback<result<int>>& done) { done(std::errc::io_error); };
  CHECK(rt.block_on(from_callback<result<int>>(fail)).error() == std::errc::io_error);
}

TEST_CASE("cancelling aborts the other library's work, and waits for its last word") {
  std::function<void(int)> pending;
  const auto start = [&](callback<int> done) { pending = std::move(done); };
  const auto drop = [&] { pending = nullptr; };
  CHECK(test::run(timeout(1ms, from_callback<int>(start, drop))).error() == std::errc::timed_out);

  std::jthread other;
  const auto finish_anyway = [&] { other = std::jthread(pending, 7); };
  CHECK(test::run(timeout(1ms, from_callback<int>(start, finish_anyway))).value() == 7);
}

TEST_CASE("a loop of callbacks that all deliver can be cancelled") {
  const auto loop = [](bool at_once) -> task<> {
    for (;;) {
      std::jthread other;
      const auto start = [&](callback<> done) {
        if (at_once) {
          done();
        } else {
          other = std::jthread(std::move(done));
        }
      };
      (co_await from_callback(start)).value();
    }
  };
  runtime rt(test::options(1));
  for (const bool at_once : {true, false})
    CHECK(rt.block_on(timeout(2ms, loop(at_once))).error() == std::errc::timed_out);
}
