#pragma once

#include <ringlet/priority.hpp>
#include <ringlet/task.hpp>

#include <utility>

namespace ringlet {

namespace detail {

/// A call that goes through the worker's queue in both directions, since a turn has one priority.
class priority_switch : public call, job {
 protected:
  ~priority_switch() = default;

  bool start_at(priority inner, promise_base& parent, promise_base& child) noexcept {
    return_to(parent);
    outer_ = current_rank();
    queue({&child}, inner);
    return stay_suspended();
  }

 private:
  void queue(step next, priority rank) noexcept {
    next_ = next;
    set_rank(rank);
    schedule(*this, *this_thread.self);
  }

  void run() noexcept final { drive(next_); }
  void describe_queued(wait_report& report) final { report.suspends(*next_.task); }

  step child_ended(ending how, strand& child) noexcept final {
    queue(call::child_ended(how, child), outer_);
    return {};
  }

  step next_;
  priority outer_ = priority::normal;
};

template <class T>
class [[nodiscard("co_await it")]] priority_awaiter final : public priority_switch {
 public:
  priority_awaiter(priority rank, task<T> work) noexcept : work_(std::move(work)), inner_(rank) {}

  /// Only before it is awaited.
  priority_awaiter(priority_awaiter&& other) noexcept
      : priority_awaiter(other.inner_, std::move(other.work_)) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    promise_base& caller = parent.promise();
    return start_at(inner_, caller, adopt(work_, *this, caller.runs_in(), value_));
  }

  T await_resume() {
    rethrow_if_failed();
    return value_.take();
  }

 private:
  task<T> work_;
  priority inner_;
  [[no_unique_address]] slot<T> value_;
};

}  // namespace detail

/// Runs `work` at another priority, and yields its value. Cancelling it cancels the work.
template <runnable Work>
detail::wrapped_like<detail::priority_awaiter<value_of<Work>>, Work> with_priority(priority rank,
                                                                                   Work work) {
  return {rank, as_task(detail::unwrap(work))};
}

/// The calling task's priority. It is normal on threads that are not workers.
inline priority current_priority() noexcept { return detail::current_rank(); }

}  // namespace ringlet
