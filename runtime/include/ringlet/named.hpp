#pragma once

#include <ringlet/detail/join.hpp>
#include <ringlet/task.hpp>

#include <string>
#include <utility>

namespace ringlet {

namespace detail {

/// The child starts only after the parent has parked, so the name is found even while it runs.
class naming : public join, public native_awaitable {
 public:
  bool await_ready() const noexcept { return false; }

 protected:
  explicit naming(std::string name) noexcept : join(1), name_(std::move(name)) {}
  ~naming() = default;

  /// What `await_suspend` returns.
  bool start(promise_base& parent, promise_base& child) noexcept {
    if (parent.runs_in().is_cancelled()) child_.cancel();
    defer(child);
    left_inline(0);
    return park(parent);
  }

  std::string name_;
  strand child_;

 private:
  void describe(wait_report& report) final { report.continues_in(child_, name_); }
  void cancel_children() noexcept final { child_.cancel(); }
};

template <class T>
class [[nodiscard("co_await it")]] named_awaiter final : public naming {
 public:
  named_awaiter(std::string name, task<T> work) noexcept
      : naming(std::move(name)), work_(std::move(work)) {}

  /// Only before it is awaited.
  named_awaiter(named_awaiter&& other) noexcept
      : named_awaiter(std::move(other.name_), std::move(other.work_)) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    return start(parent.promise(), adopt(work_, *this, child_, value_));
  }

  T await_resume() {
    rethrow_if_failed();
    return value_.take();
  }

 private:
  task<T> work_;
  [[no_unique_address]] slot<T> value_;
};

}  // namespace detail

/// Runs `work` under a name, which dumps and stall reports show, and yields its value: as in
/// `spawn(named("cleaner", clean()))`. Cancelling it cancels the work.
template <runnable Work>
detail::wrapped_like<detail::named_awaiter<value_of<Work>>, Work> named(std::string name,
                                                                        Work work) {
  return {std::move(name), as_task(detail::unwrap(work))};
}

}  // namespace ringlet
