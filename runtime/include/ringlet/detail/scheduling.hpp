// What awaitables ask of the scheduler.
#pragma once

#include <ringlet/detail/promise.hpp>

#include <cstddef>

namespace ringlet::detail {

/// Queues `woken` on the calling worker, or on `home` if the caller is not a worker of the same
/// runtime. Any thread may call it.
void schedule(job& woken, worker& home) noexcept;

/// Accounts for an await that did not suspend. True if the task has had its time slice.
bool should_yield() noexcept;

/// The same, inline: true if the task may simply go on, and false if it is cancelled or has to ask
/// `should_yield`.
[[gnu::always_inline]] inline bool may_go_on(const promise_base& task) noexcept {
  return --this_thread.steps_left > 0 && !task.runs_in().is_cancelled();
}

/// Renews the deque's allowance after it ran out, for that many children. False if the task must
/// defer them: it is cancelled, its stack is deep, or it has had its time slice.
bool may_fork(const promise_base& parent, std::size_t children) noexcept;

}  // namespace ringlet::detail
