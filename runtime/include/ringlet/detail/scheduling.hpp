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

/// Renews the deque's allowance after it ran out, to at least `pushes`. False if the
/// task has had its time slice, and must defer its children.
bool renew_forks(int pushes) noexcept;

}  // namespace ringlet::detail
