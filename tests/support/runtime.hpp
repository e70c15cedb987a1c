// Tests run once for each variant of the runtime, unless they are tagged [once]. Catch2's macros
// may be used by one task at a time, and cannot contain a co_await.
#pragma once

#include <ringlet/ringlet.hpp>
#include <ringlet/simulation.hpp>

#include "support/catch.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

using namespace std::chrono_literals;
using ringlet::task;

namespace test {

/// The variant that RINGLET_TEST_VARIANT names. The default is more workers than small machines
/// have cores.
ringlet::runtime_options options(unsigned threads = 4);

/// The variant "simulated" has no options: it has a seed.
std::optional<std::uint64_t> simulation_seed();

template <class Work>
auto run(unsigned threads, Work work) {
  if (const auto seed = simulation_seed())
    return ringlet::sim::world(*seed).block_on(std::move(work));
  return ringlet::runtime(options(threads)).block_on(std::move(work));
}

template <class Work>
auto run(Work work) {
  return run(4, std::move(work));
}

task<> forever();
task<long> fib(int n);

task<> until(auto holds) {
  while (!holds()) co_await ringlet::sleep_for(100us);
}

/// Holds the calling thread, even if it is a worker.
void block_until(auto holds) {
  while (!holds()) std::this_thread::sleep_for(100us);
}

std::uint64_t total(const ringlet::runtime& runtime,
                    std::uint64_t ringlet::worker_metrics::* field);

/// Counts its live copies.
class tracked {
 public:
  explicit tracked(std::atomic<int>& live) noexcept : live_(&live) { ++*live_; }
  tracked(const tracked& other) noexcept : tracked(*other.live_) {}
  tracked& operator=(const tracked&) = delete;
  ~tracked() { --*live_; }

 private:
  std::atomic<int>* live_;
};

/// Waits for ever, and counts in `live` meanwhile.
task<> parked(std::atomic<int>& live);

/// Collects what is reported while it exists.
class captured_log {
 public:
  captured_log();
  captured_log(const captured_log&) = delete;
  captured_log& operator=(const captured_log&) = delete;
  ~captured_log();

  std::vector<std::string> lines() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
  ringlet::log_sink earlier_;
};

}  // namespace test
