#pragma once

#include <ringlet/detail/compiler.hpp>

#include <cstdint>
#include <vector>

namespace ringlet {

/// What one worker has done since the runtime started.
struct worker_metrics {
  std::uint64_t jobs_run = 0;         ///< Tasks started or woken, not counting forked children.
  std::uint64_t steals = 0;           ///< Times it took work from a busy worker.
  std::uint64_t parks = 0;            ///< Times it waited in the kernel.
  std::uint64_t rescues = 0;          ///< Times it took over the work of a stuck worker.
  std::uint64_t turns_as_leader = 0;  ///< Batches of completions and timers taken from its ring.
};

struct runtime_metrics {
  std::vector<worker_metrics> workers;
};

}  // namespace ringlet
