// Each of these would never end if something starved, or waited for a stuck worker.
#include "support/runtime.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

using namespace ringlet;

namespace {

task<> nothing() { co_return; }

task<> yield_for_ever() {
  for (;;) co_await yield();
}

task<> wake_each_other_for_ever() {
  for (;;) co_await spawn(nothing());
}

task<> fork_for_ever() {
  for (;;) co_await when_all(nothing(), nothing());
}

task<> grow_trees_for_ever() {
  for (;;) co_await test::fib(20);
}

task<> one_huge_tree() { co_await test::fib(80); }

task<> never_wait() {
  co_await with_group([](task_group& group) -> task<> {
    for (;;) co_await group.fewer_than(1);
  });
}

constexpr std::array hogs{yield_for_ever, wake_each_other_for_ever,
                          fork_for_ever,  grow_trees_for_ever,
                          one_huge_tree,  never_wait};

/// `posix_spawn` waits, deaf to signals, until its child has opened a FIFO that has no writer yet.
class uninterruptible_wait {
 public:
  uninterruptible_wait() { mkfifo(fifo_.c_str(), 0600); }
  uninterruptible_wait(const uninterruptible_wait&) = delete;
  uninterruptible_wait& operator=(const uninterruptible_wait&) = delete;
  ~uninterruptible_wait() { unlink(fifo_.c_str()); }

  void enter() {
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, fifo_.c_str(), O_RDONLY, 0);
    std::string name = "true";
    std::array<char*, 2> arguments{name.data(), nullptr};
    pid_t child = 0;
    thread_ = gettid();
    if (posix_spawnp(&child, name.c_str(), &actions, nullptr, arguments.data(), environ) == 0)
      waitpid(child, nullptr, 0);
    posix_spawn_file_actions_destroy(&actions);
  }

  bool is_entered() const {
    std::string status;
    std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread_) + "/stat"), status);
    return status.find(") D ") != std::string::npos;
  }

  void release() const { const std::ofstream writer(fifo_); }

 private:
  std::filesystem::path fifo_ =
      std::filesystem::temp_directory_path() / ("ringlet-fifo-" + std::to_string(getpid()));
  std::atomic<pid_t> thread_ = 0;
};

}  // namespace

TEST_CASE("timers and outside submissions run beside a task that never rests") {
  for (const auto hog : hogs) {
    runtime rt(test::options(1));
    const auto busy = rt.spawn(hog);
    for (int i = 0; i < 3; ++i) {
      rt.block_on(sleep_for(1ms));
      CHECK(rt.block_on(test::fib(15)) == 610);
    }
    CHECK_FALSE(busy.is_finished());
  }
}

TEST_CASE("a child that never rests does not starve its sibling") {
  for (const auto hog : hogs) {
    const auto [busy, sibling] = test::run(1, when_any(hog(), sleep_for(1ms)));
    CHECK(sibling);
    CHECK_FALSE(busy);
  }
}

TEST_CASE("a task that a stuck one has just woken goes on") {
  runtime rt(test::options(2));
  rt.block_on([]() -> task<> {
    std::atomic<int> live = 0;
    auto sleeper = spawn(test::parked(live));
    co_await test::until([&] { return live == 1; });
    sleeper.cancel();
    test::block_until([&] { return sleeper.is_finished(); });
  });
  CHECK(test::total(rt, &worker_metrics::rescues) + test::total(rt, &worker_metrics::steals) > 0);
}

TEST_CASE("the timers of a stuck worker fire") {
  test::run(2, []() -> task<> {
    // A thief may separate the two, which proves nothing.
    for (int shared_a_worker = 0; shared_a_worker < 5;) {
      std::atomic<bool> fired = false;
      const auto [armed_on, stuck_on] = co_await when_all(
          [&]() -> task<std::optional<unsigned>> {
            const auto index = worker_index();
            co_await sleep_for(2ms);
            fired = true;
            co_return index;
          },
          [&]() -> task<std::optional<unsigned>> {
            test::block_until([&] { return fired.load(); });
            co_return worker_index();
          });
      shared_a_worker += armed_on == stuck_on;
    }
    SUCCEED();
  });
}

TEST_CASE("one free worker serves for all that are stuck") {
  constexpr int stuck_count = 3;
  std::atomic<int> stuck = 0;
  std::atomic<bool> released = false;
  runtime rt(test::options(stuck_count + 1));
  auto all = rt.spawn(with_group([&](task_group& group) -> task<> {
    for (int i = 0; i < stuck_count; ++i) {
      group.spawn([&]() -> task<> {
        ++stuck;
        test::block_until([&] { return released.load(); });
        co_return;
      });
    }
    co_return;
  }));
  test::block_until([&] { return stuck == stuck_count; });
  for (int i = 0; i < 8; ++i) CHECK(rt.block_on(timeout(1h, sleep_for(1ms))).has_value());
  released = true;
  all.get();
}

TEST_CASE("a sibling's wait for its first turn does not grow as the parent goes on") {
  runtime rt(test::options(1));
  rt.block_on([]() -> task<> {
    for (int round = 0; round < 100; ++round) co_await when_any(fork_for_ever(), nothing());
  });
  CHECK(test::total(rt, &worker_metrics::jobs_run) < 1000);
}

TEST_CASE("a worker in an uninterruptible system call does not keep the others asleep") {
  runtime rt(test::options(2));
  for (int round = 0; round < 8; ++round) {
    uninterruptible_wait wait;
    auto stuck = rt.spawn([&]() -> task<> { co_return wait.enter(); });
    test::block_until([&] { return wait.is_entered(); });
    for (int i = 0; i < 4; ++i) CHECK(rt.block_on(test::fib(5)) == 5);
    wait.release();
    stuck.get();
  }
}
