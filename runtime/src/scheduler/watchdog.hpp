#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/immovable.hpp>

#include "scheduler/stall_detector.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace ringlet::detail {

class scheduler;

/// Notices a worker that one task has held for long, and has a free worker take over its queues
/// and its ring. It runs no tasks, so it cannot get stuck itself.
///
/// It looks often while somebody is stuck, backs off while nobody is, and sleeps once every worker
/// has been idle for a whole interval. A worker that wakes announces that before it reads
/// `dormant_`; the watchdog sets `dormant_` before it reads the workers' states.
class watchdog : immovable {
 public:
  watchdog(scheduler& watched, clock::duration stall_threshold) noexcept
      : scheduler_(watched), stalls_(watched, stall_threshold) {}

  /// Whether it has anything to watch for.
  bool is_needed() const noexcept;

  /// Returns after `stop`.
  void run() noexcept;
  void stop() noexcept;

  void worker_woke() noexcept {
    if (dormant_) [[unlikely]]
      rouse();
  }

 private:
  void rouse() noexcept;
  bool all_idle_since(clock::time_point time) const noexcept;

  /// True if somebody is stuck while somebody else is free.
  bool inspect(clock::time_point now) noexcept;

  scheduler& scheduler_;
  stall_detector stalls_;
  std::atomic<bool> dormant_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
};

}  // namespace ringlet::detail
