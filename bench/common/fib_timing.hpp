#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace bench {

inline double calls_of_fib(int n) {
  double previous = 1;
  double current = 1;
  for (int i = 2; i <= n; ++i) previous = std::exchange(current, current + previous + 1);
  return current;
}

/// Prints the result of `compute_fib_of_n`, and its best time of five for each call of fib.
void time_fib(int n, auto compute_fib_of_n) {
  long result = 0;
  auto best = std::chrono::nanoseconds::max();
  for (int i = 0; i < 5; ++i) {
    const auto start = std::chrono::steady_clock::now();
    result = compute_fib_of_n();
    best = std::min<std::chrono::nanoseconds>(best, std::chrono::steady_clock::now() - start);
  }
  fmt::print("{{\"result\":{},\"ns_per_task\":{:.3f}}}\n", result,
             static_cast<double>(best.count()) / calls_of_fib(n));
}

}  // namespace bench
