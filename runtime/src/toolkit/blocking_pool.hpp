#pragma once

#include <ringlet/blocking.hpp>
#include <ringlet/detail/spin_lock.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/options.hpp>

#include "driver/host.hpp"
#include "scheduler/cores.hpp"
#include "scheduler/spin_policy.hpp"

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace ringlet::detail {

/// Threads for calls that block. `lock_` guards everything, and is taken inside a strand's lock.
///
/// The invariant: **while a job is queued, a thread is searching, or none can be had.** A searcher
/// is one that will look at the queue before it sleeps. Whoever queues a job, and a searcher that
/// takes one and leaves others, summons another only if there is none. So a burst of short jobs
/// wakes few threads, and a burst of long ones wakes them all, one after the other.
class blocking_pool final : thread_work, immovable {
 public:
  blocking_pool(const blocking_options& options, host& machine);
  ~blocking_pool() { stop(); }

  /// False if the job was refused. Otherwise it is woken when it is over or dropped.
  bool submit(blocking_job& job) noexcept;
  void drop_unless_started(blocking_job& job) noexcept;

  /// From now on, cancelling leaves the jobs in the queue.
  void begin_drain() noexcept;

  /// Ends the threads. No job may be left.
  void stop() noexcept;

  blocking_metrics metrics() const;

  /// The oldest first.
  std::vector<blocking_call_info> running_calls(std::size_t most) const;

 private:
  struct sleeper : list_node<sleeper> {
    std::atomic<std::uint32_t> summoned{0};
  };

  blocking_call_info describe(const blocking_job& job) const;

  // These are called with the lock held.
  void enqueue(blocking_job& job) noexcept;
  void dequeue(blocking_job& job) noexcept;
  std::atomic<std::uint32_t>& summon(sleeper& chosen) noexcept;  ///< Returns the futex to wake.
  void summon_and_unlock() noexcept;
  void run_first_job() noexcept;
  void spin() noexcept;
  bool sleep() noexcept;

  void fail_to_start(int error) noexcept;
  void run() noexcept override;
  void run_one_piece() noexcept override;

  const blocking_options options_;
  host& machine_;
  const core_mask cores_;  ///< A thread would otherwise inherit the one core of a pinned worker.

  mutable spin_lock lock_;
  intrusive_list<blocking_job> held_back_, queued_, running_;
  std::size_t held_back_count_ = 0;
  std::atomic<std::size_t> queued_count_{0};  ///< A searcher watches it without the lock.
  std::size_t busy_ = 0;
  std::size_t threads_ = 0;
  std::size_t searchers_ = 0;
  intrusive_list<sleeper> sleepers_;
  std::optional<pthread_t> last_to_end_;  ///< Each thread that ends joins the one before.
  spin_policy spin_;
  bool draining_ = false;
  bool stopping_ = false;
};

}  // namespace ringlet::detail
