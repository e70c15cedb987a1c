#pragma once

#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <concepts>
#include <coroutine>
#include <optional>
#include <system_error>
#include <utility>

namespace ringlet {

/// The return type of a coroutine that may both `co_await` and `co_yield`: a series of values that
/// are made on demand. It runs only inside `next`, as part of the task that awaits that, and
/// destroying it between two values destroys its locals. Those may be generators, whose
/// destructors then nest on the stack.
template <class T>
class [[nodiscard]] generator {
  class next_awaiter;

 public:
  /// To whoever resumed it, a `co_yield` looks like a return that leaves the frame in place.
  struct promise_type : detail::giving_promise {
    generator get_return_object() noexcept {
      set_position({});
      return generator(*this);
    }
    void return_void() const noexcept {}

    template <std::convertible_to<T> From = T>
    std::suspend_always yield_value(From&& value) {
      auto& consumer = *static_cast<next_awaiter*>(destination);
      consumer.value_.emplace(std::forward<From>(value));
      consumer.source_->frame_ = this;
      return {};
    }
  };

  generator(generator&& other) noexcept
      : frame_(std::exchange(other.frame_, nullptr)), ended_(other.ended_) {}
  generator& operator=(generator other) noexcept {
    std::swap(frame_, other.frame_);
    std::swap(ended_, other.ended_);
    return *this;
  }
  ~generator() {
    if (frame_) frame_->destroy();
  }

  /// Yields a `std::optional<T>` with the next value, which is empty at the end, or throws the
  /// generator's exception.
  ///
  /// Cancelling it while the generator waits unwinds the generator, like any task. After that or an
  /// exception, `next` throws `std::system_error`, so that a series that was cut off is not taken
  /// for a whole one. To give up a wait and go on later, let a task feed a channel instead.
  next_awaiter next() noexcept { return next_awaiter(*this); }

 private:
  explicit generator(detail::promise_base& frame) noexcept : frame_(&frame) {}

  detail::promise_base* frame_;  ///< Null while it runs, and once it is gone.
  bool ended_ = false;
};

template <class T>
class [[nodiscard("co_await it")]] generator<T>::next_awaiter final : public detail::call {
 public:
  explicit next_awaiter(generator& source) noexcept : source_(&source) {}

  template <std::derived_from<detail::promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> consumer) {
    detail::promise_base& parent = consumer.promise();
    const bool must_pause = !may_go_on(parent);
    if (must_pause && parent.runs_in().is_cancelled()) return unwind(parent);
    if (source_->ended_) return false;
    if (!source_->frame_)
      throw std::system_error(std::make_error_code(std::errc::state_not_recoverable),
                              "the generator was cut off, was moved, or is in use");

    detail::promise_base& producer = *std::exchange(source_->frame_, nullptr);
    producer.link(*this, parent.runs_in());
    static_cast<promise_type&>(producer).destination = this;
    return_to(parent);
    return must_pause && detail::should_yield() ? start_later(producer) : start(producer);
  }

  std::optional<T> await_resume() {
    rethrow_if_failed();
    source_->ended_ = !value_;
    return std::move(value_);
  }

 private:
  friend promise_type;

  generator* source_;
  std::optional<T> value_;
};

}  // namespace ringlet
