#pragma once

#include <chrono>
#include <cstdint>

#include "histogram.hpp"
#include "process_usage.hpp"

namespace loadgen {

/// The server's usage at either end of a measurement.
struct usage_span {
  process_usage before;
  process_usage after;
};

struct idle_result {
  usage_span server;
};

struct load_result {
  std::chrono::duration<double> elapsed{};
  std::chrono::duration<double> client_idle{};
  std::uint64_t messages = 0;
  std::uint64_t fewest_per_connection = 0;
  histogram latency;
  usage_span server;
};

}  // namespace loadgen
