#include "support/runtime.hpp"

#include <functional>

using namespace ringlet;

namespace {

task<> repeat_in_tasks(int tasks, std::function<task<>(int)> body) {
  co_await with_group([&](task_group& group) -> task<> {
    for (int i = 0; i < tasks; ++i) group.spawn(body(i));
    co_return;
  });
}

/// On one worker: everything that can run has come to a wait.
task<> settle() {
  for (int i = 0; i < 10; ++i) co_await yield();
}

}  // namespace

TEST_CASE("a mutex excludes tasks and threads, whoever times out") {
  mutex lock;
  long guarded = 0;
  std::atomic<long> entries = 0;
  std::jthread outsider([&] {
    for (int i = 0; i < 300; ++i, ++entries) {
      const permit held = lock.lock().get();
      ++guarded;
    }
  });
  test::run(repeat_in_tasks(8, [&](int number) -> task<> {
    for (int i = 0; i < 1000; ++i) {
      const result<permit> held = co_await timeout(number * 3us, lock.lock());
      if (!held) continue;
      const long before = guarded;
      if (i % 3 == 0) co_await yield();
      guarded = before + 1;
      ++entries;
    }
  }));
  outsider.join();
  CHECK(guarded == entries);
  CHECK(lock.try_lock());
}

TEST_CASE("a lock that one worker has had to itself for long still excludes a visitor") {
  mutex lock;
  long guarded = 0;
  long by_worker = 0;
  runtime rt(test::options(2));
  auto resident = rt.spawn([&]() -> task<> {
    for (;; ++by_worker) {
      const permit held = co_await lock.lock();
      ++guarded;
    }
  });
  for (int i = 0; i < 200; ++i) {
    std::this_thread::sleep_for(200us);
    const permit held = lock.lock().get();
    ++guarded;
  }
  resident.cancel();
  CHECK_THROWS_AS(resident.get(), std::system_error);
  CHECK(guarded == by_worker + 200);
}

TEST_CASE("waiters get a mutex in order, and a newcomer cannot overtake them") {
  const std::string order = test::run(1, []() -> task<std::string> {
    mutex lock;
    std::string seen;
    const auto enter = [&](char name) -> task<> {
      const permit held = co_await lock.lock();
      seen += name;
    };
    permit first = co_await lock.lock();
    co_await with_group([&](task_group& group) -> task<> {
      for (const char name : {'a', 'b', 'c'}) {
        group.spawn(enter(name));
        co_await settle();
      }
      first.release();
      if (lock.try_lock()) seen += '!';
      co_await enter('z');
    });
    co_return seen;
  });
  CHECK(order == "abcz");
}

TEST_CASE("readers share, and wait behind a writer until it has been served or cancelled") {
  test::run(1, []() -> task<> {
    shared_mutex lock;
    permit reading = co_await lock.lock_shared();
    CHECK(lock.try_lock_shared());
    CHECK_FALSE(lock.try_lock());

    auto writer = spawn(lock.lock());
    co_await settle();
    auto reader = spawn(lock.lock_shared());
    co_await settle();
    CHECK_FALSE(reader.is_finished());

    const result<permit> never = co_await writer.stop();
    CHECK_FALSE(never);
    permit also_reading = co_await reader;
    writer = spawn(lock.lock());
    reading.release();
    co_await settle();
    CHECK_FALSE(writer.is_finished());
    also_reading.release();
    const permit writing = co_await writer;
    CHECK_FALSE(lock.try_lock_shared());
  });
}

TEST_CASE("a semaphore never gives out more than it has") {
  semaphore units(5);
  std::atomic<int> in_use = 0;
  std::atomic<bool> exceeded = false;
  test::run(repeat_in_tasks(12, [&](int number) -> task<> {
    const int wanted = 1 + (number % 5);
    for (int i = 0; i < 200; ++i) {
      const permit held = co_await units.acquire(wanted);
      if (in_use.fetch_add(wanted) + wanted > 5) exceeded = true;
      co_await yield();
      in_use -= wanted;
    }
  }));
  CHECK_FALSE(exceeded);
  units.try_acquire(2).forget();
  CHECK(units.available() == 3);
  units.release(4);
  CHECK(units.available() == 7);
}

TEST_CASE("an event lets all its waiters go, even if it is reset at once") {
  test::run(1, []() -> task<> {
    event ready;
    auto waiters = spawn(repeat_in_tasks(100, [&](int) { return as_task(ready.wait()); }));
    co_await sleep_for(1ms);
    co_await settle();
    CHECK_FALSE(waiters.is_finished());
    ready.set();
    CHECK(ready.is_set());
    ready.reset();
    co_await waiters;
    const result<> again = co_await timeout(100us, ready.wait());
    CHECK(again.error() == std::errc::timed_out);
  });
}

TEST_CASE("a latch may be destroyed as soon as its wait is over") {
  const int arrivals = test::run([]() -> task<int> {
    int total = 0;
    for (int round = 0; round < 500; ++round) {
      auto done = std::make_unique<latch>(3);
      std::atomic<int> arrived = 0;
      for (int i = 0; i < 3; ++i) {
        spawn(blocking([&arrived, &done = *done] {
          ++arrived;
          done.count_down();
        })).detach();
      }
      co_await done->wait();
      total += arrived;
    }
    co_return total;
  });
  CHECK(arrivals == 1500);
}

TEST_CASE("a task that pulses an event and waits hears the answer, also after a long turn") {
  test::run(1, []() -> task<> {
    event baton;
    const auto pulse = [&] {
      baton.set();
      baton.reset();
    };
    auto partner = spawn([&]() -> task<> {
      for (;; pulse()) co_await baton.wait();
    });
    co_await settle();
    for (int i = 0; i < 20; ++i) {
      pulse();
      std::this_thread::sleep_for(i % 2 * 400us);
      co_await baton.wait();
    }
    const result<> stopped = co_await partner.stop();
    CHECK(stopped.error() == std::errc::operation_canceled);
  });
}

TEST_CASE("tasks that keep asking for a mutex take turns") {
  const std::string order = test::run(1, []() -> task<std::string> {
    mutex lock;
    std::string seen;
    const auto visit_often = [&](char name) -> task<> {
      for (int i = 0; i < 4; ++i) {
        const permit held = co_await lock.lock();
        seen += name;
        co_await settle();
      }
    };
    permit first = co_await lock.lock();
    co_await with_group([&](task_group& group) -> task<> {
      for (const char name : {'a', 'b', 'c'}) {
        group.spawn(visit_often(name));
        co_await settle();
      }
      first.release();
    });
    co_return seen;
  });
  CHECK(order == "abcabcabcabc");
}
