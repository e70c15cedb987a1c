// Fibonacci with oneTBB's task_group and no serial cutoff, so that it measures only the cost of
// forking and joining.

#include <oneapi/tbb/task_group.h>

#include <cstdio>
#include <exception>
#include <stdexcept>

#include "common/arguments.hpp"
#include "common/fib_timing.hpp"
#include "peers/tbb/limited_arena.hpp"

namespace {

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

void measure(int n, int threads) {
  bench::limited_arena arena(threads);
  bench::time_fib(n, [&] { return arena.execute([n] { return fib(n); }); });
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
