// Fibonacci through `when_all` with no serial cutoff, so that it measures only the cost of forking
// and joining.
#include <ringlet/ringlet.hpp>

#include "common/arguments.hpp"
#include "common/fib_timing.hpp"
#include "fib.hpp"
#include "parse_mode.hpp"

#include <cstdio>
#include <exception>
#include <stdexcept>

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("expected N THREADS MODE");
  const int n = bench::parse_number(argv[1], "N", 0, 60);
  ringlet::runtime runtime({.threads = static_cast<unsigned>(bench::parse_threads(argv[2])),
                            .mode = bench::parse_mode(argv[3])});
  bench::time_fib(n, [&] { return runtime.block_on(bench::fib(n)); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fib: %s\n", error.what());
  return 1;
}
