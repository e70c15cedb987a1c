// The protocol of the `operations` and `growth` benchmarks, on top of that of `workload.hpp`. A
// workload does `count` units of work, and returns how many of them came out right.
// harness/benchmarks/{operations,growth}.py say what a unit is.
#pragma once

#include <ctime>
#include <string>
#include <utility>

#include "common/workload.hpp"

namespace bench {

// No buffer or batch of any contender is a multiple of these.
constexpr int few = 7;
constexpr int batch = 53;
constexpr int message_size = 173;
constexpr int block_size = 2'900;
constexpr int piece_size = 11;
constexpr int large_size = 301 * 1024;

inline std::chrono::nanoseconds process_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

/// Unlike `ru_maxrss`, it leaves out the process that this was forked from.
inline long peak_resident_kib() {
  std::ifstream status("/proc/self/status");
  long peak = 0;
  for (std::string word; status >> word;)
    if (word == "VmHWM:" && status >> peak) return peak;
  throw std::runtime_error("cannot read /proc/self/status");
}

/// Prints the least CPU time and elapsed time of four calls of `run`, or of fewer, but at least
/// two, once a second has passed. The peak of memory is that of the first call.
void measure_cost(long count, auto run) {
  using std::chrono::nanoseconds;
  using std::chrono::steady_clock;
  const auto enough = steady_clock::now() + std::chrono::seconds(1);
  auto cpu = nanoseconds::max();
  auto elapsed = nanoseconds::max();
  long peak = 0;
  for (int i = 0; i < 2 || (i < 4 && steady_clock::now() < enough); ++i) {
    const auto start = steady_clock::now();
    const nanoseconds cpu_before = process_cpu_time();
    verify(run(), count);
    cpu = std::min(cpu, process_cpu_time() - cpu_before);
    elapsed = std::min<nanoseconds>(elapsed, steady_clock::now() - start);
    if (i == 0) peak = peak_resident_kib();
  }
  const auto each = [&](nanoseconds all) {
    return static_cast<double>(all.count()) / static_cast<double>(count);
  };
  fmt::print("{{\"cpu_ns_per_op\":{:.3f},\"ns_per_op\":{:.3f},\"peak_kib\":{}}}\n", each(cpu),
             each(elapsed), peak);
}

auto find_workload(const auto& table, const request& asked) {
  const auto found = table.find(asked.workload);
  if (found == table.end())
    throw std::invalid_argument("unknown workload '" + asked.workload + "'");
  return found->second;
}

/// Bits that look random. The compiler cannot sum them up in closed form.
constexpr unsigned long scrambled(unsigned long number) {
  number *= 0x9e3779b97f4a7c15;
  return (number ^ (number >> 29)) * 0xbf58476d1ce4e5b9 >> 32;
}

/// One, by a way that takes a few instructions.
inline long costly_one(long number) { return scrambled(number) != 1 ? 1 : 0; }

/// The `n` for which fib(n) is `value`.
inline int fib_argument(long value) {
  int n = 1;
  for (long before = 0, now = 1; now < value; ++n) now += std::exchange(before, now);
  return n;
}

}  // namespace bench
