#pragma once

#include <ringlet/detail/fork_deque.hpp>
#include <ringlet/detail/frame_cache.hpp>

#include <atomic>
#include <cstdint>
#include <source_location>

namespace ringlet::detail {

class strand;
class worker;

/// Why a call to resume a task came back.
enum class ending : std::uint8_t {
  returned,   ///< It stored its value and freed its frame.
  threw,      ///< It freed its frame; `take_exception` has the exception.
  cancelled,  ///< It was unwound: its frame is destroyed.
  suspended,  ///< Somebody else will resume it, and may have already.
};

/// Names the `biased_lock` that is held through it, if any.
using lock_mark = std::atomic<const void*>;

/// The part of a worker that inlined code needs.
struct alignas(64) thread_state {
  fork_deque forks;

  /// Whoever resumes a task reads this afterwards, and puts it back to `returned`. So a task that
  /// simply returns writes nothing here.
  ending last_ending = ending::returned;

  /// In a simulated process that was killed: tasks are unwound in place of being resumed.
  bool only_unwinds = false;

  /// Tasks start inside their parent's stack frame as long as the stack is above this address.
  std::uintptr_t stack_floor = 0;

  /// Awaits that need not suspend, and jobs, until the worker next looks at the clock.
  int steps_left = 1;

  // What a dump or a stall report says of the running task. Others only compare the pointer.
  std::atomic<const strand*> running{nullptr};
  std::atomic<std::source_location> last_await;

  worker* self = nullptr;  ///< Null on other threads.
  lock_mark* mark = nullptr;
  frame_cache frames;
};

/// Never keep a reference to this across an await: the task may come back on another thread.
[[gnu::tls_model("initial-exec"),
  gnu::visibility("default")]] inline constinit thread_local thread_state this_thread;

inline priority current_rank() noexcept { return this_thread.forks.rank(); }

[[gnu::always_inline]] inline std::uintptr_t stack_position() noexcept {
#if defined(__x86_64__)
  // The built-in would make every task save and set up a frame pointer.
  std::uintptr_t position = 0;
  asm volatile("mov %%rsp, %0" : "=r"(position));
  return position;
#else
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#endif
}

[[gnu::always_inline]] inline bool stack_is_deep() noexcept {
  return stack_position() < this_thread.stack_floor;
}

/// A base for small objects that come and go with tasks.
struct allocated_like_frames {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized form is the match.
  [[gnu::always_inline]] static void* operator new(std::size_t size) {
    return this_thread.frames.take(size);
  }
  [[gnu::always_inline]] static void operator delete(void* block, std::size_t size) noexcept {
    this_thread.frames.give(block, size);
  }
};

}  // namespace ringlet::detail
