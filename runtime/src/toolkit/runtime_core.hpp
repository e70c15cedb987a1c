#pragma once

#include <ringlet/semaphore.hpp>

#include "scheduler/scheduler.hpp"
#include "toolkit/blocking_pool.hpp"

namespace ringlet::detail {

/// A runtime's scheduler, and what its tasks share besides.
struct runtime_core final : scheduler {
  runtime_core(const runtime_options& options, host& machine)
      : scheduler(options, machine), blocking(options.blocking, machine) {}

  /// On a worker.
  static runtime_core& current() noexcept {
    return static_cast<runtime_core&>(this_thread.self->owner());
  }

  blocking_pool blocking;

  /// So that a name server that is down cannot take every thread of the pool.
  semaphore look_up_slots{64};
};

}  // namespace ringlet::detail
