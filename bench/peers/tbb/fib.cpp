// Fibonacci with oneTBB's task_group and no serial cutoff, so that it measures only the cost of
// forking and joining.

#include <cstdio>
#include <exception>
#include <stdexcept>

#include "common/arguments.hpp"
#include "common/fib_timing.hpp"
#include "peers/tbb/fib.hpp"
#include "peers/tbb/limited_arena.hpp"

namespace {

void measure(int n, int threads) {
  bench::limited_arena arena(threads);
  bench::time_fib(n, [&] { return arena.execute([n] { return bench::fib(n); }); });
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
