// Fibonacci through `when_all` with no serial cutoff, so that it measures only the cost of forking
// and joining.
#include <ringlet/ringlet.hpp>

#include "common/arguments.hpp"
#include "common/fib_timing.hpp"

#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string_view>

namespace {

ringlet::task<long> fib(int n) {
  if (n < 2) co_return n;
  auto [a, b] = co_await ringlet::when_all(fib(n - 1), fib(n - 2));
  co_return a + b;
}

ringlet::scheduling parse_mode(std::string_view name) {
  if (name == "work-stealing") return ringlet::scheduling::work_stealing;
  if (name == "leader-followers") return ringlet::scheduling::leader_followers;
  throw std::invalid_argument("MODE must be work-stealing or leader-followers");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("expected N THREADS MODE");
  const int n = bench::parse_number(argv[1], "N", 0, 60);
  ringlet::runtime runtime({.threads = static_cast<unsigned>(bench::parse_threads(argv[2])),
                            .mode = parse_mode(argv[3])});
  bench::time_fib(n, [&] { return runtime.block_on(fib(n)); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fib: %s\n", error.what());
  return 1;
}
