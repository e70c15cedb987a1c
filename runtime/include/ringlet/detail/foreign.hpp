// Lets a task await what other libraries made, and brings it back to its runtime afterwards.
#pragma once

#include <ringlet/detail/scheduling.hpp>

#include <concepts>
#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

namespace ringlet::detail {

template <class Awaitable>
decltype(auto) awaiter_of(Awaitable&& source) {
  if constexpr (requires { std::forward<Awaitable>(source).operator co_await(); }) {
    return std::forward<Awaitable>(source).operator co_await();
  } else if constexpr (requires { operator co_await(std::forward<Awaitable>(source)); }) {
    return operator co_await(std::forward<Awaitable>(source));
  } else {
    return std::forward<Awaitable>(source);
  }
}

template <class T>
concept awaitable = requires(T&& source) { awaiter_of(std::forward<T>(source)).await_resume(); };

template <awaitable T>
using awaited_type = std::remove_cvref_t<decltype(awaiter_of(std::declval<T>()).await_resume())>;

/// A coroutine that starts at once, and that any thread may resume.
struct free_coroutine {
  struct promise_type {
    free_coroutine get_return_object() const noexcept { return {}; }
    std::suspend_never initial_suspend() const noexcept { return {}; }
    std::suspend_never final_suspend() const noexcept { return {}; }
    void return_void() const noexcept {}
    void unhandled_exception() const noexcept { std::terminate(); }
  };
};

/// Cancellation does not reach a foreign awaitable; it takes effect at the next await.
template <class Awaitable>
class foreign_awaiter final : waiter {
 public:
  explicit foreign_awaiter(Awaitable&& source) noexcept : source_(&source) {}

  bool await_ready() const noexcept { return false; }

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) {
    task_ = &task.promise();
    set_rank(current_rank());
    strand::guard(task_->runs_in()).set_waiter(this);
    relay(*this_thread.self);
    return stay_suspended();
  }

  awaited_type<Awaitable> await_resume() {
    if (exception_) std::rethrow_exception(exception_);
    return value_.take();
  }

 private:
  free_coroutine relay(worker& home) {
    try {
      if constexpr (std::is_void_v<awaited_type<Awaitable>>) {
        co_await std::forward<Awaitable>(*source_);
      } else {
        value_.put(co_await std::forward<Awaitable>(*source_));
      }
    } catch (...) {
      exception_ = std::current_exception();
    }
    schedule(*this, home);
  }

  void interrupt() noexcept override {}

  void describe(wait_report& report) override {
    report.suspends(*task_);
    report.waits_for("another library's awaitable");
  }

  void run() noexcept override {
    strand::guard(task_->runs_in()).set_waiter(nullptr);
    drive({task_});
  }

  std::remove_reference_t<Awaitable>* source_;
  promise_base* task_ = nullptr;
  slot<awaited_type<Awaitable>> value_;
  std::exception_ptr exception_;
};

}  // namespace ringlet::detail
