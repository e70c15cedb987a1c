#include "support/runtime.hpp"
#include "scheduler/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

using namespace ringlet;
namespace fs = std::filesystem;

namespace {

/// Stands in for /proc and /sys.
class fake_root {
 public:
  fake_root(std::initializer_list<std::pair<const char*, const char*>> files) {
    for (const auto& [name, text] : files) {
      fs::create_directories((path_ / name).parent_path());
      std::ofstream(path_ / name) << text;
    }
  }
  fake_root(const fake_root&) = delete;
  fake_root& operator=(const fake_root&) = delete;
  ~fake_root() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  unsigned quota() const { return detail::core_quota(path_).value_or(0); }

 private:
  fs::path path_ = fs::temp_directory_path() / ("ringlet-cgroups-" + std::to_string(getpid()));
};

}  // namespace

TEST_CASE("options out of range are refused by name", "[once]") {
  CHECK_THROWS_WITH(runtime({.threads = 5000}), "threads must be from 1 to 1024, but is 5000");
  CHECK_THROWS_WITH(runtime({.threads = 2, .leaders = 3}), "leaders must be from 1 to 2, but is 3");
  CHECK_THROWS_AS(runtime({.ring_entries = 0}), std::invalid_argument);
  CHECK_THROWS_AS(runtime({.receive_buffers = 40'000}), std::invalid_argument);
}

TEST_CASE("the largest and smallest rings work", "[once]") {
  for (const unsigned size : {1, 32768})
    CHECK(runtime({.threads = 1, .ring_entries = size, .receive_buffers = size})
              .block_on(timeout(1h, sleep_for(1ms)))
              .has_value());
}

TEST_CASE("the default worker count follows the affinity mask", "[once]") {
  unsigned threads = 0;
  std::thread([&] {
    cpu_set_t one{};
    CPU_SET(detail::allowed_cores().back(), &one);
    sched_setaffinity(0, sizeof one, &one);
    threads = runtime().threads();
  }).join();
  CHECK(threads == 1);
  CHECK(runtime().threads() == detail::usable_cores());
}

TEST_CASE("the default worker count follows the tightest cgroup quota", "[once]") {
  CHECK(fake_root({{"proc/self/cgroup", "0::/a/b:c\n"},
                   {"sys/fs/cgroup/a/cpu.max", "250000 100000\n"},
                   {"sys/fs/cgroup/a/b:c/cpu.max", "800000 100000\n"}})
            .quota() == 3);
  CHECK(fake_root({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}})
            .quota() == 0);
  CHECK(fake_root({{"proc/self/cgroup", "3:cpuset:/x\n2:cpu,cpuacct:/docker/abc\n0::/\n"},
                   {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                   {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}})
            .quota() == 1);
  CHECK(fake_root({{"proc/self/cgroup", "1:cpu:/\n"},
                   {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                   {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}})
            .quota() == 0);
}

TEST_CASE("pinned workers each have one core") {
  const std::vector<unsigned> cores = detail::allowed_cores();
  runtime_options options = test::options();
  options.pin_threads = true;
  runtime rt(options);
  for (int i = 0; i < 8; ++i) {
    rt.block_on([&]() -> task<> {
      CHECK(detail::allowed_cores() ==
            std::vector{cores[worker_index().value_or(0) % cores.size()]});
      co_return;
    });
  }
}

TEST_CASE("a task that sees the shutdown reach its child first reports nothing") {
  std::atomic<int> live = 0;
  const test::captured_log log;
  runtime rt(test::options());
  const auto parent = [&]() -> task<> { co_await spawn(test::parked(live)); };
  // The shield stands for a cancellation that is still on its way.
  rt.spawn(shield(when_all(parent, parent))).detach();
  test::block_until([&] { return live == 2; });

  CHECK(rt.shutdown(1h).has_value());
  CHECK(log.lines().empty());
}

TEST_CASE("shutdown unwinds every task, and then refuses new ones") {
  std::atomic<int> live = 0;
  const test::captured_log log;
  runtime rt(test::options());
  const auto parent = [&]() -> task<> { co_await spawn(test::parked(live)); };
  auto kept = rt.spawn(parent);
  for (int i = 0; i < 99; ++i) rt.spawn(parent).detach();
  test::block_until([&] { return live == 100; });

  CHECK(rt.shutdown(1h).has_value());
  CHECK(live == 0);
  CHECK(log.lines().empty());
  CHECK_THROWS_AS(kept.get(), std::system_error);
  CHECK_THROWS_AS(rt.spawn(test::parked(live)), std::logic_error);
  CHECK(rt.shutdown(0s).has_value());
}

TEST_CASE("shutdown waits for clean-up, and stops what that spawns") {
  std::atomic<int> live = 0;
  std::atomic<bool> cleaned = false;
  {
    runtime rt(test::options());
    rt.spawn([&]() -> task<> {
        static_cast<void>(co_await catch_cancellation(test::forever()));
        co_await shield(sleep_for(2ms));
        spawn(test::parked(live)).detach();
        cleaned = true;
      }).detach();
  }
  CHECK(cleaned);
  CHECK(live == 0);
}

TEST_CASE("shutdown ends by its deadline although a task is stuck") {
  const test::captured_log log;
  std::atomic<bool> released = false;
  runtime rt(test::options());
  auto stuck = rt.spawn([&]() -> task<int> {
    test::block_until([&] { return released.load(); });
    co_return 1;
  });
  CHECK(rt.shutdown(5ms).error() == std::errc::timed_out);
  CHECK(log.lines() ==
        std::vector<std::string>{"tasks still running at the shutdown's deadline: 1"});
  released = true;
  CHECK(stuck.get() == 1);
  CHECK(rt.shutdown(1h).has_value());
}
