#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <variant>

namespace loadgen {

/// The command line; `loadgen --help` describes each field.
struct options {
  std::uint16_t port = 0;
  std::uint32_t conns = 64;
  std::uint32_t size = 64;
  std::uint32_t depth = 1;
  std::string http;
  std::string redis;
  pid_t pid = 0;
  double seconds = 2;
  double warmup = 0.3;
  double timeout = 10;
  double rate = 0;
  bool churn = false;
  bool idle = false;
  bool sleep = false;
  bool pause = false;

  bool open_loop() const { return rate > 0; }
};

/// Help or a usage error has been printed, and there is nothing to run.
struct early_exit {
  int status;
};

std::variant<options, early_exit> parse_options(int argc, char** argv);

}  // namespace loadgen
