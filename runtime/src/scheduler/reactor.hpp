#pragma once

#include <ringlet/detail/biased_lock.hpp>

#include "driver/driver.hpp"
#include "scheduler/leadership.hpp"
#include "scheduler/rotation_policy.hpp"
#include "scheduler/timer_wheel.hpp"

#include <atomic>
#include <memory>

namespace ringlet::detail {

/// A ring and the timers that go with it: everything that a leader waits for. The two scheduling
/// modes differ in how many workers share one.
class alignas(64) reactor : immovable {
 public:
  reactor(std::unique_ptr<driver> ring, hand_over rule) noexcept
      : ring_(std::move(ring)), rotation_(rule) {}

  driver& ring() const noexcept { return *ring_; }
  leadership& lead() noexcept { return lead_; }
  rotation_policy& rotation() noexcept { return rotation_; }

  // On any thread.

  void cancel(request_kind what, int descriptor, io_target& target) noexcept;
  void add_timer(timer& added) noexcept;
  bool remove_timer(timer& removed) noexcept;

  /// Whether a worker that came by now would find something to do.
  bool needs_attention(clock::time_point now) const noexcept;

  // For the leader.

  /// How long it may sleep. Until `expire_timers`, an earlier timer wakes it.
  clock::duration begin_sleep(clock::time_point now) noexcept;
  job_list expire_timers(clock::time_point now) noexcept;
  clock::time_point next_deadline() const noexcept { return next_deadline_.load(); }

  /// Ends every request. Only when the workers have stopped, and are still alive.
  void drain() noexcept;

 private:
  std::unique_ptr<driver> ring_;
  leadership lead_;
  rotation_policy rotation_;

  biased_lock timers_lock_;

  /// No later than the wheel's. It is not raised when a timer is removed, so a run of timeouts that
  /// never fire disturbs a sleeping leader only once.
  std::atomic<clock::time_point> next_deadline_{clock::time_point::max()};
  std::atomic<bool> leader_sleeps_{false};
  timer_wheel timers_;
};

}  // namespace ringlet::detail
