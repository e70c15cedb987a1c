#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/intrusive_list.hpp>
#include <ringlet/detail/operation.hpp>
#include <ringlet/error.hpp>
#include <ringlet/result.hpp>

#include <concepts>
#include <cstdint>
#include <exception>
#include <source_location>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

namespace ringlet {

namespace detail {

class blocking_pool;

/// A call on its way through the blocking pool, whose lock guards it once it is awaited.
class blocking_job : public operation, public list_node<blocking_job> {
 public:
  enum class when_full : std::uint8_t { wait, refuse };

 protected:
  blocking_job(std::string name, std::source_location origin, when_full policy) noexcept
      : name_(std::move(name)), origin_(origin), policy_(policy) {}
  blocking_job(blocking_job&&) = default;
  ~blocking_job() = default;

  /// On a thread of the pool.
  virtual void call() = 0;

  bool was_refused() const noexcept { return stage_ == stage::refused; }
  void rethrow_if_failed() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  friend blocking_pool;

  enum class stage : std::uint8_t { fresh, held_back, queued, running, over, dropped, refused };

  status advance(bool cancelled) noexcept final;
  void interrupt() noexcept final;
  void describe_wait(wait_report& report) const final {
    report.waits_for("a blocking call", name_);
  }

  std::string name_;
  std::source_location origin_;
  blocking_pool* pool_ = nullptr;
  clock::time_point submitted_;
  std::exception_ptr exception_;
  when_full policy_;
  stage stage_ = stage::fresh;
};

template <class Function, blocking_job::when_full Policy>
class [[nodiscard("co_await it")]] blocking_call final : public blocking_job {
  using value = std::remove_cvref_t<std::invoke_result_t<Function&>>;

 public:
  blocking_call(std::string name, std::source_location origin, Function function)
      : blocking_job(std::move(name), origin, Policy), function_(std::move(function)) {}

  /// Only before it is awaited.
  blocking_call(blocking_call&& other) noexcept(std::is_nothrow_move_constructible_v<Function>)
      : blocking_job(std::move(static_cast<blocking_job&>(other))),
        function_(std::move(other.function_)) {}

  std::conditional_t<Policy == when_full::wait, value, fallible<value>> await_resume() {
    rethrow_if_failed();
    if constexpr (Policy == when_full::wait) {
      return value_.take();
    } else {
      if (was_refused()) return make_error_code(errc::pool_full);
      return take_fallible(value_);
    }
  }

 private:
  void call() override {
    if constexpr (std::is_void_v<value>) {
      function_();
    } else {
      value_.put(function_());
    }
  }

  Function function_;
  [[no_unique_address]] slot<value> value_;
};

}  // namespace detail

/// Calls `function` on a thread of the blocking pool, so that it holds up no worker, and yields its
/// value or throws its exception. While the pool's queue is full, the task waits for room.
///
/// Cancelling it drops a call that has not started. One that has is waited for and delivers its
/// value, so `function` may borrow from the task. Metrics and reports show the call by `name`, and
/// by its place in the source.
template <std::invocable Function>
auto blocking(std::string name, Function function,
              std::source_location origin = std::source_location::current()) {
  using call = detail::blocking_call<Function, detail::blocking_job::when_full::wait>;
  return call(std::move(name), origin, std::move(function));
}

template <std::invocable Function>
auto blocking(Function function, std::source_location origin = std::source_location::current()) {
  return blocking({}, std::move(function), origin);
}

/// Like `blocking`, but yields a `result`, with `errc::pool_full` if the queue has no room.
template <std::invocable Function>
auto try_blocking(Function function,
                  std::source_location origin = std::source_location::current()) {
  using call = detail::blocking_call<Function, detail::blocking_job::when_full::refuse>;
  return call({}, origin, std::move(function));
}

}  // namespace ringlet
