#pragma once

#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/waiter_list.hpp>

#include <cstddef>

namespace ringlet {

namespace detail {

/// A count that tasks wait to be zero.
class countdown : public waiter_list {
 public:
  static constexpr const char* purpose = "an event or a latch";

  explicit countdown(std::size_t start) noexcept : left(start) {}

  bool is_zero() const noexcept { return left == 0; }
  auto wait() noexcept { return queued<condition<countdown, &countdown::is_zero>>(*this); }

  void assign(std::size_t count) noexcept {
    const guard held(*this);
    left = count;
  }

  std::size_t left;
};

}  // namespace detail

/// Tells any number of tasks that something has happened. Any thread may use it.
class event {
 public:
  /// Lets all that wait go on, even if `reset` follows at once, and all that come later.
  void set() noexcept { state_.assign(0); }
  void reset() noexcept { state_.assign(1); }
  bool is_set() const noexcept { return state_.wait().try_now(); }

  /// Waits until it is set. Cancelling it unwinds the task at once.
  auto wait() const noexcept { return state_.wait(); }

 private:
  mutable detail::countdown state_{1};
};

/// Lets tasks wait until something has happened a given number of times. Any thread may use it.
class latch {
 public:
  explicit latch(std::size_t count) noexcept : state_(count) {}

  void count_down(std::size_t count = 1) noexcept {
    const detail::waiter_list::guard held(state_);
    if (count > state_.left)
      detail::misuse("a latch was counted down past zero: start it at the number of arrivals");
    state_.left -= count;
  }

  bool try_wait() const noexcept { return state_.wait().try_now(); }

  /// Waits until the count is zero. Cancelling it unwinds the task at once.
  auto wait() const noexcept { return state_.wait(); }

 private:
  mutable detail::countdown state_;
};

}  // namespace ringlet
