#include "support/runtime.hpp"

#include <memory>
#include <random>
#include <stdexcept>

using namespace ringlet;

namespace {

task<> fail() {
  throw std::runtime_error("lost?");
  co_return;
}

}  // namespace

TEST_CASE("a join handle yields its task's value or exception") {
  test::run([]() -> task<> {
    auto first = spawn(test::fib(10));
    auto second = spawn(test::fib(11));
    const long sum = co_await second + co_await first;
    CHECK(sum == 144);
  });
  CHECK_THROWS_WITH(test::run([]() -> task<> { co_await spawn(fail()); }), "lost?");
}

TEST_CASE("a temporary lambda keeps its captures while its task runs") {
  test::run([]() -> task<> {
    auto handle = spawn([text = std::make_unique<std::string>(100, 'x')]() -> task<std::string> {
      co_await sleep_for(1ms);
      co_return *text;
    });
    const std::string text = co_await handle;
    CHECK(text == std::string(100, 'x'));
  });
}

TEST_CASE("dropping a handle cancels its task, and detaching it does not") {
  std::atomic<int> dropped = 0;
  std::atomic<int> detached = 0;
  {
    runtime rt(test::options());
    rt.spawn(test::parked(detached)).detach();
    {
      const auto handle = rt.spawn(test::parked(dropped));
      test::block_until([&] { return dropped == 1 && detached == 1; });
    }
    test::block_until([&] { return dropped == 0; });
    CHECK(detached == 1);
  }
  CHECK(detached == 0);
}

TEST_CASE("stop waits for a task and says whether it finished") {
  std::atomic<int> live = 0;
  test::run([&]() -> task<> {
    auto waiting = spawn(test::parked(live));
    const result<> stopped = co_await waiting.stop();
    CHECK(stopped.error() == std::errc::operation_canceled);
    CHECK(live == 0);

    auto quick = spawn(test::fib(1));
    const result<long> finished = co_await quick.stop();
    CHECK(finished.value() == 1);
  });
}

TEST_CASE("asking for the value of a cancelled task throws") {
  runtime rt(test::options());
  auto handle = rt.spawn(test::forever());
  handle.cancel();
  CHECK_THROWS_AS(handle.get(), std::system_error);
}

TEST_CASE("cancelling a task reaches the child that it awaits") {
  std::atomic<int> live = 0;
  test::run([&]() -> task<> {
    const auto parent = [&]() -> task<> { co_await spawn(test::parked(live)); };
    const result<> outcome = co_await timeout(1ms, parent);
    CHECK(outcome.error() == std::errc::timed_out);
    CHECK(live == 0);
  });
}

TEST_CASE("an exception that nobody awaits is reported") {
  const test::captured_log log;
  {
    runtime rt(test::options());
    rt.spawn(fail()).detach();
    const auto ignored = rt.spawn(fail());
  }
  CHECK(log.lines() == std::vector<std::string>(2, "a task threw, and nobody awaited it: lost?"));
}

TEST_CASE("a task can await a task of another runtime") {
  runtime other(test::options(1));
  test::run([&]() -> task<> {
    const auto home = std::this_thread::get_id();
    const auto away = co_await other.spawn([]() -> task<std::thread::id> {
      co_await sleep_for(1ms);
      co_return std::this_thread::get_id();
    });
    CHECK(away != home);
    CHECK(away != std::this_thread::get_id());
  });
}

TEST_CASE("a million submissions from other threads all run") {
  constexpr int senders = 2;
  constexpr int each = 500'000;
  runtime rt(test::options(2));
  const auto count = [](std::atomic<int>& done) -> task<> {
    ++done;
    co_return;
  };
  std::atomic<int> total = 0;
  const auto send_bursts = [&](unsigned seed) {
    std::minstd_rand random(seed);
    std::atomic<int> done = 0;
    for (int sent = 1; sent <= each; ++sent) {
      rt.spawn(count(done)).detach();
      if (random() % 256 != 0 && sent != each) continue;
      // Nothing else would wake a worker that slept through this burst. The next burst then comes
      // at a random point of its way to sleep.
      while (done != sent) std::this_thread::yield();
      const auto pause = clock::now() + std::chrono::nanoseconds(random() % 60'000);
      while (clock::now() < pause) {
      }
    }
    total += done;
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(senders);
    for (unsigned seed = 1; seed <= senders; ++seed) threads.emplace_back(send_bursts, seed);
  }
  CHECK(total == senders * each);
  CHECK(test::total(rt, &worker_metrics::parks) > 0);
}

TEST_CASE("a task that was not cancelled hears that its child was") {
  runtime other(test::options(1));
  auto child = other.spawn(test::forever());
  other.shutdown(1h).value();
  CHECK_THROWS_AS(test::run(with_group([&](task_group& group) -> task<> {
                    group.spawn([&]() -> task<> { co_await child; });
                    co_return;
                  })),
                  std::system_error);
}

TEST_CASE("a task that is cancelled already still waits for the child that it stops") {
  std::atomic<int> live = 0;
  const auto slow_to_stop = [&]() -> task<> {
    const test::tracked alive(live);
    co_await shield(sleep_for(5ms));
  };
  const auto parent = [&]() -> task<> {
    auto child = spawn(slow_to_stop);
    co_await shield(test::until([&] { return live == 1 || child.is_finished(); }));
    static_cast<void>(co_await child.stop());
  };
  test::run([&]() -> task<> {
    const result<> outcome = co_await timeout(clock::now(), parent);
    CHECK(outcome.error() == std::errc::timed_out);
    CHECK(live == 0);
  });
}
