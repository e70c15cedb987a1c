#pragma once

#include <ringlet/detail/intrusive_list.hpp>

#include "driver/driver.hpp"
#include "scheduler/futex.hpp"

#include <atomic>
#include <cstdint>

namespace ringlet::detail {

/// Puts one worker to sleep, and wakes it.
///
/// The invariant: **a worker never sleeps through a reason to wake.** The worker announces that it
/// is idle, then looks for reasons, then sleeps unless it has been woken since the announcement.
/// Another thread creates the reason, then calls `wake`. Each side writes before it reads, ordered
/// by sequential consistency or by the lock that guards the reason, so one of them sees the other.
class parker : public list_node<parker> {
 public:
  explicit parker(driver& ring) noexcept : ring_(ring) {}

  // For the worker, in this order.

  void announce_idle() noexcept { state_ = state::looking; }

  void sleep_as_follower() noexcept {
    if (!leave_looking(state::on_futex)) return;
    while (state_ == state::on_futex) futex_wait(state_, state::on_futex);
  }

  /// The driver remembers a `wake` that comes before its `wait`.
  void sleep_on_ring(clock::duration limit) noexcept {
    if (leave_looking(state::on_ring)) ring_.wait(limit);
  }

  void announce_awake() noexcept { state_ = state::awake; }

  /// For a worker without a thread, between its steps.
  void leave_to_ring() noexcept { state_.store(state::on_ring, std::memory_order_relaxed); }

  // For any thread.

  /// False if the worker was not idle, or is being woken already. It then looks for reasons again
  /// before it next sleeps.
  bool wake() noexcept {
    state seen = state_;
    do {
      if (seen == state::awake || seen == state::woken) return false;
    } while (!state_.compare_exchange_weak(seen, state::woken));
    if (seen == state::on_futex) futex_wake(state_);
    if (seen == state::on_ring) ring_.wake();
    return true;
  }

  bool is_awake() const noexcept { return state_ == state::awake; }
  bool is_following() const noexcept { return state_ == state::on_futex; }
  bool was_woken() const noexcept { return state_ == state::woken; }

 private:
  // NOLINTNEXTLINE(performance-enum-size): it is a futex.
  enum class state : std::uint32_t { awake, looking, on_ring, on_futex, woken };

  bool leave_looking(state next) noexcept {
    state expected = state::looking;
    return state_.compare_exchange_strong(expected, next);
  }

  driver& ring_;
  std::atomic<state> state_{state::awake};
};

}  // namespace ringlet::detail
