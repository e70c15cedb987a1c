#pragma once

#include <ringlet/detail/spin_lock.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace ringlet::detail {

class promise_base;

/// A worker's forked children that have not started. The owner pushes and pops the newest without
/// a fence; thieves take the oldest and pay for both sides.
///
/// Who touches what:
/// - `bottom_` and the slots above it are written by the owner alone.
/// - `top_` and the storage change only under `lock_`.
/// - `floor_` changes only under `lock_`. It equals `top_`, or is `contended`.
///
/// The owner lowers `bottom_` and then reads `floor_`. A thief sets `floor_` to `contended`, runs
/// a barrier on every thread of the process, and then reads `bottom_`. So either the thief sees
/// that the child is gone, or the owner sees the mark and settles the matter under the lock.
class fork_deque {
 public:
  /// The slots of a deque, and the children in them, while they are outside it.
  struct contents {
    promise_base** begin = nullptr;
    promise_base** top = nullptr;
    promise_base** bottom = nullptr;
    promise_base** end = nullptr;
  };

  /// For the owner, after `reserve`.
  [[gnu::always_inline]] void push(promise_base* child) noexcept {
    promise_base** slot = bottom_.load(std::memory_order_relaxed);
    *slot = child;
    bottom_.store(slot + 1, std::memory_order_release);  // Publishes the child to thieves.
  }

  /// For the owner: takes back the last child that it pushed. False if that was stolen.
  [[gnu::always_inline]] bool reclaim() noexcept {
    promise_base** slot = bottom_.load(std::memory_order_relaxed) - 1;
    bottom_.store(slot, std::memory_order_release);       // Keeps older children published.
    std::atomic_signal_fence(std::memory_order_seq_cst);  // The thief's barrier does the rest.
    if (address(slot) >= floor_.load(std::memory_order_relaxed)) [[likely]]
      return true;
    return reclaim_contended();
  }

  // For the owner.
  void reserve(std::size_t pushes) noexcept;
  promise_base* pop() noexcept;
  contents exchange(contents replacement) noexcept;
  void move_oldest_to_front() noexcept;
  static void release(contents spent) noexcept;

  /// Without a process barrier the owner must always lock. Call before any steal.
  void always_lock() noexcept;

  // For any thread.
  bool looks_empty() const noexcept {
    return address(bottom_.load(std::memory_order_relaxed)) <=
           address(top_.load(std::memory_order_relaxed));
  }
  bool is_contended() const noexcept { return floor_.load(std::memory_order_relaxed) == contended; }
  promise_base* steal() noexcept;

 private:
  static constexpr std::uintptr_t contended = UINTPTR_MAX;

  static std::uintptr_t address(promise_base** slot) noexcept {
    return reinterpret_cast<std::uintptr_t>(slot);
  }

  bool reclaim_contended() noexcept;
  contents install(contents replacement) noexcept;

  std::atomic<promise_base**> bottom_{nullptr};
  std::atomic<std::uintptr_t> floor_{0};
  std::atomic<promise_base**> top_{nullptr};
  promise_base** begin_ = nullptr;
  promise_base** end_ = nullptr;
  unsigned pops_since_steal_ = 0;
  bool always_lock_ = false;
  spin_lock lock_;
};

}  // namespace ringlet::detail
