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

/// Renews `this_thread.forks_left` after it ran out, with room for `pushes` more. False if the
/// task has had its time slice, and must defer its children.
bool renew_forks(std::size_t pushes) noexcept;

}  // namespace ringlet::detail
