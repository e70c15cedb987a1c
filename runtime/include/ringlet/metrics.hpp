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
  std::uint64_t submissions = 0;      ///< I/O requests that it started.
  std::uint64_t completions = 0;      ///< Results that it collected. A receive can have several.
  std::size_t queue_depth = 0;        ///< Jobs that wait for it now, not counting forked children.

  /// All but the time in which it waited for work. It rises while the worker is stuck in a task.
  /// The system call that both submits and waits counts as waiting.
  clock::duration busy_time{};
};

/// One ring's receive buffers of one size. Those that are made, and neither in use nor with the
/// kernel, are free.
struct buffer_pool_metrics {
  unsigned ring = 0;
  std::size_t buffer_size = 0;  ///< In bytes.
  std::size_t limit = 0;
  std::size_t made = 0;
  std::size_t in_use = 0;       ///< Holding bytes that are unread, or that a task still has.
  std::size_t with_kernel = 0;  ///< Lent to io_uring: empty, or filled and not yet collected.

  /// Receives that found no buffer, and fell back on a private one. With io_uring that also happens
  /// below the limit, while the kernel's stock grows to fit the load.
  std::uint64_t shortages = 0;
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
  std::vector<buffer_pool_metrics> buffer_pools;
  blocking_metrics blocking;
};

/// The metrics of the calling task's runtime. Throws `std::logic_error` on a thread that is not a
/// worker, which can use `runtime::metrics`.
runtime_metrics current_metrics();

/// In Prometheus' text format, to be served as `text/plain; version=0.0.4`.
std::string to_prometheus(const runtime_metrics& metrics);

}  // namespace ringlet
