#include "support/runtime.hpp"

#include <memory>
#include <stdexcept>

using namespace ringlet;

namespace {

runtime_options with_pool(blocking_options pool) {
  runtime_options chosen = test::options(2);
  chosen.blocking = pool;
  return chosen;
}

void block_until_pool(const runtime& rt, std::size_t busy, std::size_t queued,
                      std::size_t held_back = 0) {
  test::block_until([&] {
    const blocking_metrics now = rt.metrics().blocking;
    return now.busy == busy && now.queued == queued && now.held_back == held_back;
  });
}

auto wait_for(const event& release) {
  return blocking("waiter", [&release] { release.wait().get(); });
}

}  // namespace

TEST_CASE("a blocking call runs off the workers, and returns its value or its exception") {
  runtime rt(test::options());
  CHECK_FALSE(rt.block_on(blocking(worker_index)).has_value());
  auto move_only = [box = std::make_unique<int>(7)]() mutable { return std::move(box); };
  const std::unique_ptr<int> returned = rt.block_on(blocking(std::move(move_only)));
  CHECK(*returned == 7);
  CHECK_THROWS_WITH(rt.block_on(blocking([] { throw std::runtime_error("planted"); })), "planted");
}

TEST_CASE("the pool grows to its maximum, pushes back, and shrinks again") {
  event release;
  runtime rt(with_pool({.max_threads = 3, .queue_limit = 2, .idle_timeout = 1ms}));
  CHECK(rt.metrics().blocking.idle == 0);
  std::vector<join_handle<>> calls;
  calls.reserve(9);
  for (int i = 0; i < 9; ++i) calls.push_back(rt.spawn(wait_for(release)));
  block_until_pool(rt, 3, 2, 4);
  CHECK(rt.block_on(try_blocking([] {})).error() == errc::pool_full);
  const blocking_call_info oldest = rt.metrics().blocking.oldest.value_or(blocking_call_info());
  CHECK(oldest.name.starts_with("waiter ("));
  CHECK(oldest.name.find("blocking_test.cpp:") != std::string::npos);

  release.set();
  rt.block_on(when_all(calls));
  test::block_until([&] { return rt.metrics().blocking.idle == 0; });
  CHECK_FALSE(rt.metrics().blocking.oldest.has_value());
  CHECK(rt.block_on(try_blocking([] { return 1; })).value() == 1);
}

TEST_CASE("cancelling drops a call that has not started, and waits for one that has") {
  event release;
  std::atomic<int> ran = 0;
  runtime rt(with_pool({.max_threads = 1, .queue_limit = 1}));
  auto running = rt.spawn(blocking([&] {
    release.wait().get();
    return 7;
  }));
  block_until_pool(rt, 1, 0);
  auto queued = rt.spawn(blocking([&] { ++ran; }));
  block_until_pool(rt, 1, 1);
  CHECK(rt.block_on(timeout(1ms, blocking([&] { ++ran; }))).error() == std::errc::timed_out);
  CHECK(rt.block_on(queued.stop()).error() == std::errc::operation_canceled);

  running.cancel();
  release.set();
  CHECK(running.get() == 7);
  rt.block_on(blocking([] {}));
  CHECK(ran == 0);
}

TEST_CASE("a call that races its timeout has run exactly if it delivered") {
  std::atomic<int> ran = 0;
  std::atomic<int> delivered = 0;
  runtime rt(with_pool({.max_threads = 3, .queue_limit = 2, .idle_timeout = 50us}));
  const auto race = [&]() -> task<> {
    for (int i = 0; i < 300; ++i)
      if (co_await timeout((i % 30) * 4us, blocking([&] { ++ran; }))) ++delivered;
  };
  rt.block_on(when_all(race, race, race, race, race, race));
  CHECK(ran == delivered);
}

TEST_CASE("a shutdown drains the queue") {
  event release;
  std::atomic<int> ran = 0;
  runtime rt(with_pool({.max_threads = 1}));
  rt.spawn(wait_for(release)).detach();
  block_until_pool(rt, 1, 0);
  for (int i = 0; i < 10; ++i) rt.spawn(blocking([&] { ++ran; })).detach();
  rt.spawn([&]() -> task<> {
      static_cast<void>(co_await catch_cancellation(test::forever()));
      release.set();
    }).detach();
  block_until_pool(rt, 1, 10);
  CHECK(rt.shutdown(1h).has_value());
  CHECK(ran == 10);
}

TEST_CASE("a shutdown ends at its deadline, and names the call that is stuck") {
  event release;
  const test::captured_log log;
  runtime rt(test::options());
  auto stuck = rt.spawn(wait_for(release));
  block_until_pool(rt, 1, 0);

  CHECK(rt.shutdown(1ms).error() == std::errc::timed_out);
  REQUIRE(log.lines().size() == 2);
  CHECK(log.lines()[1].find("has not returned after") != std::string::npos);
  CHECK(log.lines()[1].find("waiter (") != std::string::npos);
  release.set();
  stuck.get();
}

TEST_CASE("a pool without threads or without a queue is refused", "[once]") {
  CHECK_THROWS_WITH(runtime(with_pool({.max_threads = 0})),
                    "blocking.max_threads must be from 1 to 32768, but is 0");
  CHECK_THROWS_AS(runtime(with_pool({.queue_limit = 0})), std::invalid_argument);
}
