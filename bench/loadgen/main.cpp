// A load generator for TCP echo servers on 127.0.0.1 that verifies every byte.
//
// Prints one line of JSON (see report.hpp). Exit status: 0 for success; 1 for wrong, extra or
// missing bytes, an early close or a system error; 2 for bad usage.

#include <cstdio>
#include <exception>
#include <variant>

#include "common/posix.hpp"
#include "generator.hpp"
#include "options.hpp"
#include "report.hpp"

int main(int argc, char** argv) try {
  const auto parsed = loadgen::parse_options(argc, argv);
  if (const auto* early = std::get_if<loadgen::early_exit>(&parsed)) return early->status;
  const auto& options = std::get<loadgen::options>(parsed);

  bench::raise_descriptor_limit();
  loadgen::generator generator(options);
  if (options.idle) {
    print_report(options, generator.hold_idle());
  } else {
    print_report(options, generator.measure());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "loadgen: %s\n", error.what());
  return 1;
}
