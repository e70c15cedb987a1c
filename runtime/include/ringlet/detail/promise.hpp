// How tasks start and end.
//
// A task never resumes its parent. It frees its own frame and returns to whoever resumed it: the
// parent, which started it as a nested call and simply goes on, or `drive`, which tells the task's
// sink and runs what that names next. So the stack stays flat without symmetric transfer, and a
// child that finishes at once costs no atomic operation.
#pragma once

#include <ringlet/detail/slot.hpp>
#include <ringlet/detail/strand.hpp>
#include <ringlet/detail/thread_state.hpp>

#include <coroutine>
#include <exception>

namespace ringlet::detail {

/// A suspended task to resume, or to unwind by destroying its frame. Empty: nothing to do.
struct step {
  promise_base* task = nullptr;
  bool unwind = false;
};

/// Who hears of a task's end, if its parent is not there to see it.
class sink {
 public:
  /// The task's frame is gone. If it threw, this must call `take_exception`.
  virtual step child_ended(ending how, strand& child) noexcept = 0;

 protected:
  ~sink() = default;
};

/// The exception of the task that has just ended on this thread.
std::exception_ptr take_exception() noexcept;

/// Runs `next`, and the ancestors that its end sets free, until one suspends.
void drive(step next) noexcept;

/// Leaves a task that has not started on this worker's deque, for the scheduler or a thief.
void defer(promise_base& task) noexcept;

/// A base for the awaitables that keep `this_thread.last_ending` true. Others are bridged.
struct native_awaitable {};

/// What a native `await_suspend` returns.
[[nodiscard]] inline bool leave_task(ending how) noexcept {
  this_thread.last_ending = how;
  return true;
}

class promise_base : public allocated_like_frames {
 public:
  promise_base() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero it.

  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_never final_suspend() const noexcept { return {}; }
  static void unhandled_exception() noexcept;

  // Every promise has this class's alignment, and so the same place in its frame.
  [[gnu::always_inline]] void resume() noexcept {
    std::coroutine_handle<promise_base>::from_promise(*this).resume();
  }
  void destroy() noexcept { std::coroutine_handle<promise_base>::from_promise(*this).destroy(); }

  // Set by the owner before the task starts.
  sink* reports_to;
  strand* runs_in;
  void* value_slot;  ///< A `slot<T>`.
};

}  // namespace ringlet::detail
