// Clean-up that has to await: notice the cancellation, then work behind a shield.
#pragma once

#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <system_error>
#include <utility>

namespace ringlet {

namespace detail {

/// Runs a child on a strand of its own. It stands as the parent's wait only so that a dump finds
/// the child.
class shield_base : public call, waiter {
 protected:
  ~shield_base() = default;

  bool start_behind(promise_base& parent, promise_base& child) noexcept;
  void lower() noexcept;

  strand out_of_reach_;

 private:
  step child_ended(ending how, strand& child) noexcept final;
  void describe(wait_report& report) final;
  void interrupt() noexcept final {}
  void run() noexcept final {}
};

template <class T>
class [[nodiscard("co_await it")]] shield_awaiter final : public shield_base {
 public:
  explicit shield_awaiter(task<T> work) noexcept : work_(std::move(work)) {}

  /// Only before it is awaited.
  shield_awaiter(shield_awaiter&& other) noexcept : work_(std::move(other.work_)) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    return start_behind(parent.promise(), adopt(work_, *this, out_of_reach_, value_));
  }

  T await_resume() {
    lower();
    rethrow_if_failed();
    return value_.take();
  }

 private:
  task<T> work_;
  [[no_unique_address]] slot<T> value_;
};

template <class T>
class [[nodiscard("co_await it")]] catch_awaiter final : public call {
 public:
  explicit catch_awaiter(task<T> work) noexcept : work_(std::move(work)) {}

  /// Only before it is awaited.
  catch_awaiter(catch_awaiter&& other) noexcept : work_(std::move(other.work_)) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    return start(parent.promise(), adopt(work_, *this, parent.promise().runs_in(), value_));
  }

  fallible<T> await_resume() {
    rethrow_if_failed();
    if (cancelled_) return std::make_error_code(std::errc::operation_canceled);
    return take_fallible(value_);
  }

 private:
  step child_ended(ending how, strand& child) noexcept override {
    cancelled_ = how == ending::cancelled;
    return call::child_ended(cancelled_ ? ending::returned : how, child);
  }

  task<T> work_;
  [[no_unique_address]] slot<T> value_;
  bool cancelled_ = false;
};

}  // namespace detail

/// Runs `work` to its end, and yields its value. Cancellation does not reach it, and takes effect
/// at the next await. Put a `timeout` inside to bound it.
template <runnable Work>
auto shield(Work work) {
  return detail::wrapped_like<detail::shield_awaiter<value_of<Work>>, Work>(
      as_task(detail::unwrap(work)));
}

/// Runs `work`, and yields its value as a `result`. Cancelling it unwinds the work but not the
/// caller, who gets `std::errc::operation_canceled`, stays cancelled, and unwinds at the next await
/// outside a shield.
template <runnable Work>
auto catch_cancellation(Work work) {
  return detail::wrapped_like<detail::catch_awaiter<value_of<Work>>, Work>(
      as_task(detail::unwrap(work)));
}

}  // namespace ringlet
