#pragma once

#include <ringlet/detail/join.hpp>
#include <ringlet/result.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/task.hpp>

#include <system_error>
#include <utility>

namespace ringlet {

namespace detail {

class timeout_base : public timed_join, public native_awaitable {
 public:
  bool await_ready() const noexcept { return false; }

 protected:
  explicit timeout_base(expiry until) noexcept : timed_join(1), until_(until) {}
  ~timeout_base() = default;

  /// What `await_suspend` returns.
  bool start(promise_base& parent, promise_base& child) noexcept;

  expiry until_;
  strand child_;

 private:
  void describe(wait_report& report) final { report.continues_in(child_); }
  void cancel_children() noexcept final { child_.cancel(); }
  bool parent_unwinds() noexcept final { return a_child_was_cancelled() && parent_is_cancelled(); }
};

template <class T>
class [[nodiscard("co_await it")]] timeout_awaiter final : public timeout_base {
 public:
  timeout_awaiter(expiry until, task<T> work) noexcept
      : timeout_base(until), work_(std::move(work)) {}

  /// Only before it is awaited.
  timeout_awaiter(timeout_awaiter&& other) noexcept
      : timeout_awaiter(other.until_, std::move(other.work_)) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    return start(parent.promise(), adopt(work_, *this, child_, value_));
  }

  fallible<T> await_resume() {
    rethrow_if_failed();
    if (a_child_was_cancelled()) return std::make_error_code(std::errc::timed_out);
    fallible<T> outcome = take_fallible(value_);
    // A send that was cut short returns its count with `operation_canceled`.
    if constexpr (std::derived_from<T, result<>>) {
      if (deadline_passed() && outcome.error() == std::errc::operation_canceled)
        static_cast<result<>&>(outcome) = std::errc::timed_out;
    }
    return outcome;
  }

 private:
  task<T> work_;
  [[no_unique_address]] slot<T> value_;
};

}  // namespace detail

/// Runs `work`, and cancels it when `limit` has passed since the await. Yields the value as a
/// `result`, or `std::errc::timed_out` once the work has really stopped. Work that succeeds despite
/// the deadline delivers its value. If the value is a result already, it is not wrapped again.
///
/// Cancelling it cancels the work.
template <runnable Work>
detail::wrapped_like<detail::timeout_awaiter<value_of<Work>>, Work> timeout(delay limit,
                                                                            Work work) {
  return {limit, as_task(detail::unwrap(work))};
}

/// The same with a deadline, which several steps can share. If it has passed, the work starts
/// out cancelled.
template <runnable Work>
detail::wrapped_like<detail::timeout_awaiter<value_of<Work>>, Work> timeout(
    clock::time_point deadline, Work work) {
  return {deadline, as_task(detail::unwrap(work))};
}

}  // namespace ringlet
