#pragma once

#include <ringlet/detail/spin_lock.hpp>
#include <ringlet/priority.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace ringlet::detail {

class promise_base;

/// A worker's forked children that have not started. The owner pushes and pops the newest without
/// a fence; thieves take the oldest and pay for both sides.
///
/// Who touches what:
/// - `cursor_` and the slots from the bottom up are written by the owner alone.
/// - `top_` and the storage change only under `lock_`.
/// - `floor_` changes only under `lock_`. It equals `top_`, or is `contended`.
///
/// The owner lowers the bottom and then reads `floor_`. A thief sets `floor_` to `contended`, runs
/// a barrier on every thread of the process, and then reads the bottom. So either the thief sees
/// that the child is gone, or the owner sees the mark and settles the matter under the lock.
class fork_deque {
 public:
  using index = std::int32_t;

  /// The slots of a deque, and the children in them, while they are outside it.
  struct contents {
    promise_base** slots = nullptr;
    index capacity = 0;
    index top = 0;
    index bottom = 0;
  };

  struct stolen {
    promise_base* task = nullptr;
    priority rank = priority::normal;
  };

  // For the owner.

  /// The priority of the running task, and of all children here. It changes only while it is empty.
  priority rank() const noexcept { return rank_.load(std::memory_order_relaxed); }
  void set_rank(priority rank) noexcept { rank_.store(rank, std::memory_order_relaxed); }

  /// Pushes `children` so that the first is popped first. Fails if the allowance is used up: that
  /// one compare stands for the room in the deque, the workers to wake, the time slice and
  /// cancellation.
  template <std::size_t Count>
  [[gnu::always_inline]] bool try_push(std::span<promise_base* const, Count> children) noexcept {
    const auto count = static_cast<std::int64_t>(children.size());
    const std::int64_t before = cursor_.load(std::memory_order_relaxed);
    const std::int64_t after = before + count - (std::max<std::int64_t>(count, 1) * one_allowance);
    if (after < 0) [[unlikely]]
      return false;
    promise_base** slot = slots_ + bottom_in(before);
    for (std::size_t i = children.size(); i > 0; --i) *slot++ = children[i - 1];
    cursor_.store(after, std::memory_order_release);  // Publishes the children to thieves.
    return true;
  }

  /// Takes back the last child that was pushed. After null, `finish_reclaim` must follow, and is
  /// null too if the child was stolen.
  [[gnu::always_inline]] promise_base* try_reclaim() noexcept {
    // If the deque is empty at index zero, this borrows from the allowance, and is undone later.
    const std::int64_t after = cursor_.load(std::memory_order_relaxed) - 1;
    cursor_.store(after, std::memory_order_release);      // Keeps older children published.
    std::atomic_signal_fence(std::memory_order_seq_cst);  // The thief's barrier does the rest.
    if (bottom_in(after) < floor_.load(std::memory_order_relaxed)) [[unlikely]]
      return nullptr;
    promise_base* child = slots_[bottom_in(after)];
    if (!child) __builtin_unreachable();
    return child;
  }
  promise_base* finish_reclaim() noexcept;

  /// Sets the allowance, and makes room for it.
  void allow(index pushes) noexcept;

  /// Makes the next fork ask the scheduler, which also notices a cancellation.
  void end_allowance() noexcept {
    const std::int64_t cursor = cursor_.load(std::memory_order_relaxed);
    if (cursor < one_allowance) return;
    forfeited_ = static_cast<index>(cursor / one_allowance);
    set_cursor(bottom_in(cursor), 0);
  }

  /// How much of the last allowance that cut off.
  index forfeited() const noexcept { return forfeited_; }

  // These end the allowance.
  void push(promise_base& child) noexcept;
  contents exchange(contents replacement) noexcept;
  void move_oldest_to_front() noexcept;

  promise_base* pop() noexcept;
  static void release(contents spent) noexcept;

  /// Without a process barrier the owner must always lock. Call before any steal.
  void always_lock() noexcept;

  // For any thread.
  bool looks_empty() const noexcept { return bottom() <= top_.load(std::memory_order_acquire); }
  bool is_contended() const noexcept { return floor_.load(std::memory_order_relaxed) == contended; }
  stolen steal() noexcept;

 private:
  static constexpr index contended = INT32_MAX;
  static constexpr std::int64_t one_allowance = std::int64_t{1} << 32;

  static index bottom_in(std::int64_t cursor) noexcept { return static_cast<index>(cursor); }
  index bottom() const noexcept { return bottom_in(cursor_.load(std::memory_order_relaxed)); }

  void set_cursor(index bottom, index allowance) noexcept {
    cursor_.store((allowance * one_allowance) + bottom, std::memory_order_release);
  }
  void reserve(index pushes) noexcept;
  contents install(contents replacement) noexcept;

  /// The allowance in the upper half and the bottom in the lower, so that a push is one store.
  std::atomic<std::int64_t> cursor_{0};
  promise_base** slots_ = nullptr;
  std::atomic<index> floor_{0};
  std::atomic<index> top_{0};
  index capacity_ = 0;
  index forfeited_ = 0;
  unsigned pops_since_steal_ = 0;
  std::atomic<priority> rank_{priority::normal};
  bool always_lock_ = false;
  spin_lock lock_;
};

}  // namespace ringlet::detail
