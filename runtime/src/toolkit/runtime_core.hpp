#pragma once

#include "scheduler/scheduler.hpp"
#include "toolkit/blocking_pool.hpp"

namespace ringlet::detail {

/// A runtime's scheduler, and what its tasks share besides.
struct runtime_core final : scheduler {
  runtime_core(const runtime_options& options, host& machine)
      : scheduler(options, machine), blocking(options.blocking) {}

  /// On a worker.
  static runtime_core& current() noexcept {
    return static_cast<runtime_core&>(this_thread.self->owner());
  }

  blocking_pool blocking;
};

}  // namespace ringlet::detail
