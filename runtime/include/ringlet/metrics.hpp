#pragma once

#include <ringlet/clock.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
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

struct blocking_call_info {
  std::string name;       ///< Its name, if it has one, and its place in the source.
  clock::duration age{};  ///< Since it was awaited.
};

/// The blocking pool at this moment.
struct blocking_metrics {
  std::size_t busy = 0;       ///< Threads in a call.
  std::size_t idle = 0;       ///< The other threads.
  std::size_t queued = 0;     ///< Calls that wait for a thread.
  std::size_t held_back = 0;  ///< Tasks that wait for room in the queue.
  std::optional<blocking_call_info> oldest;
};

struct runtime_metrics {
  std::vector<worker_metrics> workers;
  blocking_metrics blocking;
};

}  // namespace ringlet
