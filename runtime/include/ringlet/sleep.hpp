#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/operation.hpp>
#include <ringlet/detail/timer.hpp>

#include <algorithm>

namespace ringlet {

namespace detail {

/// A point in time, or a delay that starts when it is awaited.
class expiry {
 public:
  expiry(clock::time_point at) noexcept
      : ticks_(std::max<clock::rep>(at.time_since_epoch().count(), 0)) {}
  expiry(delay after) noexcept : ticks_(~after.length().count()) {}

  clock::time_point resolve() const noexcept {
    if (ticks_ < 0) return delay(clock::duration(~ticks_)).from_now();
    return clock::time_point(clock::duration(ticks_));
  }

  bool is_in_the_past() const noexcept { return ticks_ >= 0 && resolve() <= clock::now(); }

 private:
  clock::rep ticks_;  ///< A delay is stored as its complement, to keep sleeping tasks small.
};

class [[nodiscard("co_await it")]] sleep_operation : public operation {
 public:
  static constexpr bool selectable = true;

  explicit sleep_operation(expiry until) noexcept : until_(until) {}
  void await_resume() const noexcept {}

 private:
  status advance(bool cancelled) noexcept override;
  void interrupt() noexcept override;
  void describe_wait(wait_report& report) const override { report.waits_until(timer_.deadline); }

  expiry until_;
  timer timer_;
};

class [[nodiscard("co_await it")]] yield_awaiter final : job, public native_awaitable {
 public:
  bool await_ready() const noexcept { return false; }

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) noexcept {
    task_ = &task.promise();
    set_rank(current_rank());
    schedule(*this, *this_thread.self);
    return stay_suspended();
  }

  void await_resume() const noexcept {}

 private:
  void run() noexcept override { drive({task_, task_->runs_in().is_cancelled()}); }
  void describe_queued(wait_report& report) override { report.suspends(*task_); }

  promise_base* task_ = nullptr;
};

}  // namespace detail

/// Waits for at least `length`, counted from the await. Cancelling it unwinds the task at once.
inline detail::sleep_operation sleep_for(delay length) noexcept {
  return detail::sleep_operation(length);
}

/// Waits until `deadline` has passed. Cancelling it unwinds the task at once.
inline detail::sleep_operation sleep_until(clock::time_point deadline) noexcept {
  return detail::sleep_operation(deadline);
}

/// Lets the worker's other tasks run first. A cancelled task unwinds here, so a long computation
/// that calls this now and then can be stopped.
inline detail::yield_awaiter yield() noexcept { return {}; }

}  // namespace ringlet
