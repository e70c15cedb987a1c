// Fibonacci with oneTBB's task_group and no serial cutoff, so that it measures only the cost of
// forking and joining.

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <utility>

#include "peers/arguments.hpp"

namespace {

constexpr int repetitions = 5;

// Both children go to the group, as both go to `when_all` in ringlet's version. Calling the second
// in place would be faster, but only half of the calls would then be tasks.
long fib(int n) {
  if (n < 2) return n;
  long first = 0;
  long second = 0;
  tbb::task_group children;
  children.run([&first, n] { first = fib(n - 1); });
  children.run([&second, n] { second = fib(n - 2); });
  children.wait();
  return first + second;
}

double calls_of_fib(int n) {
  double previous = 1;
  double current = 1;
  for (int i = 2; i <= n; ++i) previous = std::exchange(current, current + previous + 1);
  return current;
}

void measure(int n, int threads) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  static_cast<std::size_t>(threads));
  tbb::task_arena arena(threads);
  long result = 0;
  auto best = std::chrono::nanoseconds::max();
  for (int i = 0; i < repetitions; ++i) {
    const auto start = std::chrono::steady_clock::now();
    result = arena.execute([n] { return fib(n); });
    best = std::min<std::chrono::nanoseconds>(best, std::chrono::steady_clock::now() - start);
  }
  fmt::print("{{\"result\":{},\"ns_per_task\":{:.3f}}}\n", result,
             static_cast<double>(best.count()) / calls_of_fib(n));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("expected N THREADS");
  measure(bench::parse_number(argv[1], "N", 0, 60), bench::parse_threads(argv[2]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fib-tbb: %s\n", error.what());
  return 1;
}
