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
#include <ringlet/detail/wait_report.hpp>

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <source_location>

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

  /// The task that awaits the child directly, if one does.
  virtual const promise_base* caller() const noexcept { return nullptr; }

 protected:
  ~sink() = default;
};

/// The exception of the task that has just ended on this thread.
std::exception_ptr take_exception() noexcept;

/// The same, for an owner that has no room for more than a pointer. `rethrow` frees it.
std::exception_ptr* take_boxed_exception() noexcept;
[[noreturn]] void rethrow(std::exception_ptr* boxed);

/// Whether it is a `std::system_error` that says `operation_canceled`.
bool is_cancellation_error(const std::exception_ptr& thrown) noexcept;

/// Runs `next`, and the ancestors that its end sets free, until one suspends.
void drive(step next) noexcept;

/// Leaves a task that has not started on this worker's deque, for the scheduler or a thief.
inline void defer(promise_base& task) noexcept { this_thread.forks.push(task); }

/// A base for the awaitables that keep `this_thread.last_ending` true. Others are bridged.
struct native_awaitable {};

// A native `await_suspend` returns one of these, or false to go on.

[[nodiscard]] inline bool stay_suspended() noexcept {
  this_thread.last_ending = ending::suspended;
  return true;
}

/// Destroys the task's frame, and the awaiter in it.
[[nodiscard]] bool unwind(promise_base& task) noexcept;

class promise_base : public allocated_like_frames {
 public:
  promise_base() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero it.

  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_never final_suspend() const noexcept { return {}; }

  [[gnu::always_inline]] void unhandled_exception() const noexcept { keep_exception(runs_in()); }

  // Every promise has this class's alignment, and so the same place in its frame.
  [[gnu::always_inline]] void resume() noexcept {
    std::coroutine_handle<promise_base>::from_promise(*this).resume();
  }
  void destroy() noexcept { std::coroutine_handle<promise_base>::from_promise(*this).destroy(); }

  /// Destroys a task that never started.
  RINGLET_SLOW_PATH void discard() noexcept { destroy(); }

  /// The await at which the task is suspended. Before the first, it is its start, or empty.
  std::source_location position() const noexcept { return position_; }
  [[gnu::always_inline]] void set_position(std::source_location at) noexcept {
    ::new (&position_) std::source_location(at);
  }

  // The owner calls one of these two before the task starts.

  [[gnu::always_inline]] void link(sink& owner, strand& runs_in) noexcept {
    strand_ = address(&runs_in);
    sink_ = &owner;
  }

  /// The same with one store fewer, for the strand at `Index` in an array that lies
  /// `strands_offset` bytes into the owner. The index goes in the spare bits of the strand's
  /// address.
  template <std::size_t Index>
  [[gnu::always_inline]] void link_at(sink& owner, strand& runs_in) noexcept {
    if constexpr (Index < index_bits) {
      strand_ = address(&runs_in) + Index + 1;
    } else {
      link(owner, runs_in);
      set_position({});
    }
  }

  /// For whoever takes a task from a deque: `link_at` has spared it a position too.
  promise_base& from_deque() noexcept {
    if (strand_ & index_bits) set_position({});
    return *this;
  }
  static constexpr std::size_t strands_offset = 64;

  // NOLINTBEGIN(performance-no-int-to-ptr)
  strand& runs_in() const noexcept { return *reinterpret_cast<strand*>(strand_ & ~index_bits); }
  sink& reports_to() const noexcept {
    const std::size_t place = strand_ & index_bits;
    if (place == 0) return *sink_;
    return *reinterpret_cast<sink*>(address(&runs_in() - (place - 1)) - strands_offset);
  }
  // NOLINTEND(performance-no-int-to-ptr)

 private:
  static constexpr std::uintptr_t index_bits = alignof(strand) - 1;

  static void keep_exception(const strand& runs_in) noexcept;
  static std::uintptr_t address(void* of) noexcept { return reinterpret_cast<std::uintptr_t>(of); }

  std::uintptr_t strand_;
  sink* sink_;
  union {
    std::source_location position_;
  };
};

}  // namespace ringlet::detail
