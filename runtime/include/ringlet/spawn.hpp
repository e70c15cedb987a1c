#pragma once

#include <ringlet/detail/spawned.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <system_error>
#include <utility>

namespace ringlet {

/// Owns a task that runs beside the code that spawned it. Destroying the handle cancels the task,
/// so it does not outlive its parent by accident, but cannot wait for it: a spawned task must own
/// all that it uses. Children that borrow belong in `when_all` or a `task_group`.
///
/// Any thread may use a handle, one at a time, also after the runtime is gone.
template <class T = void>
class [[nodiscard("its end cancels the task: keep or detach it")]] join_handle
    : public detail::native_awaitable {
 public:
  join_handle() = default;
  explicit join_handle(detail::spawned<T>& state) noexcept : state_(&state) {}
  join_handle(join_handle&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  join_handle& operator=(join_handle other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~join_handle() {
    if (!state_) return;
    if (!state_->is_finished()) state_->cancel();
    state_->abandon();
  }

  /// Waits for the task, and yields its value or throws its exception. If `cancel` or a shutdown
  /// has stopped it, throws `std::system_error`. Cancelling the wait cancels the task and still
  /// waits for it.
  auto operator co_await() noexcept { return awaiter<false>(*this); }

  /// Cancels the task and waits for it. Yields its value as a `result` if it finished regardless,
  /// and `std::errc::operation_canceled` if not. Cancelling the wait does not shorten it.
  auto stop() noexcept { return awaiter<true>(*this); }

  /// Like `co_await`, for a thread that is not a worker.
  T get() {
    state().block_until_finished();
    return take();
  }

  void cancel() noexcept { state().cancel(); }
  bool is_finished() const noexcept { return state().is_finished(); }

  /// Hands the task to the runtime, which reports its exception and cancels it at shutdown.
  void detach() noexcept {
    state().abandon();
    state_ = nullptr;
  }

 private:
  template <bool Stopping>
  class [[nodiscard("co_await it")]] awaiter final : public detail::join_operation {
   public:
    explicit awaiter(join_handle& handle) noexcept
        : join_operation(handle.state(), Stopping), handle_(handle) {}

    auto await_resume() {
      if constexpr (Stopping) {
        const join_handle spent = std::move(handle_);
        spent.state_->rethrow_if_failed();
        if (spent.state_->was_cancelled())
          return detail::fallible<T>(std::make_error_code(std::errc::operation_canceled));
        return detail::take_fallible(spent.state_->value);
      } else {
        return handle_.take();
      }
    }

   private:
    join_handle& handle_;
  };

  detail::spawned<T>& state() const noexcept {
    if (!state_) detail::misuse("a join_handle is empty: it was awaited, detached or moved before");
    return *state_;
  }

  T take() {
    const join_handle spent = std::move(*this);
    spent.state_->rethrow_if_failed();
    if (spent.state_->was_cancelled())
      detail::throw_error(std::make_error_code(std::errc::operation_canceled));
    return spent.state_->value.take();
  }

  detail::spawned<T>* state_ = nullptr;
};

/// Starts `work` on the calling task's runtime. Other threads use `runtime::spawn`.
template <runnable Work>
join_handle<value_of<Work>> spawn(priority rank, Work work) {
  auto* state = detail::make_spawned(rank, std::move(work));
  state->launch_here();
  return join_handle(*state);
}

/// The same with the calling task's priority.
template <runnable Work>
join_handle<value_of<Work>> spawn(Work work) {
  return spawn(detail::current_rank(), std::move(work));
}

}  // namespace ringlet
