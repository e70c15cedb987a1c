// The protocol of a program that runs named workloads: `PROGRAM WORKLOAD --threads N --count N`
// prints one line of JSON. The Go and Rust peers follow it too.
#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/arguments.hpp"
#include "common/checksums.hpp"
#include "common/loop_kernels.hpp"

namespace bench {

struct request {
  std::string workload;
  int threads = 0;
  long count = 0;
  std::string mode = "work-stealing";  // Only ringlet has modes.
};

inline request parse_request(int argc, char** argv) {
  const char* const usage = "expected WORKLOAD --threads N --count N";
  if (argc < 2 || argc % 2 != 0) throw std::invalid_argument(usage);
  request asked{.workload = argv[1]};
  for (int i = 2; i < argc; i += 2) {
    const std::string_view flag = argv[i];
    if (flag == "--threads")
      asked.threads = parse_threads(argv[i + 1]);
    else if (flag == "--count")
      asked.count = parse_number(argv[i + 1], "COUNT", 1, std::numeric_limits<int>::max());
    else if (flag == "--mode")
      asked.mode = argv[i + 1];
    else
      throw std::invalid_argument(usage);
  }
  if (asked.threads == 0 || asked.count == 0) throw std::invalid_argument(usage);
  return asked;
}

/// The whole of `main`: calls `run(request)`, and reports what it throws.
int workload_main(int argc, char** argv, auto run) try {
  run(parse_request(argc, argv));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

inline void verify(long checksum, long expected) {
  if (checksum != expected)
    throw std::runtime_error(fmt::format("the checksum is {}, not {}", checksum, expected));
}

/// Prints the best time of three calls of `run`, after a warm-up. `checksum` is not timed.
void time_runs(const expectation& expected, auto run, auto checksum) {
  auto best = std::chrono::nanoseconds::max();
  for (int i = 0; i <= 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
    verify(checksum(), expected.checksum);
    if (i > 0) best = std::min(best, elapsed);
  }
  fmt::print("{{\"ns_per_op\":{:.3f}}}\n",
             static_cast<double>(best.count()) / static_cast<double>(expected.operations));
}

/// Times `run`, which does the whole workload once and returns its checksum.
void measure_against(const expectation& expected, auto run) {
  long checksum = 0;
  time_runs(expected, [&] { checksum = run(); }, [&] { return checksum; });
}

void measure(const request& asked, auto run) {
  measure_against(expect(asked.workload, asked.count), run);
}

/// Times `run(kernel)`, which calls `kernel(i)` once for each `i` in [0, count).
template <class Kernel>
void measure_loop(const request& asked, auto run) {
  loop_output output(asked.count);
  const Kernel kernel{output.data(), asked.count};
  for (long i = 0; i < asked.count; ++i) kernel(i);
  time_runs(
      {.checksum = output.take_checksum(), .operations = asked.count}, [&] { run(kernel); },
      [&] { return output.take_checksum(); });
}

inline long resident_bytes() {
  long size = 0;
  long resident = 0;
  if (!(std::ifstream("/proc/self/statm") >> size >> resident))
    throw std::runtime_error("cannot read /proc/self/statm");
  return resident * sysconf(_SC_PAGESIZE);
}

struct parked_result {
  long growth = 0;  // Of `resident_bytes`, from before the first spawn until every task is parked.
  long woken = 0;   // Tasks that finished once the event was set.
};

/// For a single run, because a second would reuse the memory of the first.
inline void report_parked(const request& asked, const parked_result& result) {
  verify(result.woken, asked.count);
  fmt::print("{{\"bytes_per_task\":{:.1f}}}\n",
             static_cast<double>(result.growth) / static_cast<double>(asked.count));
}

}  // namespace bench
