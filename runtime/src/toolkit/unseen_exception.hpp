#pragma once

#include <ringlet/detail/promise.hpp>
#include <ringlet/log.hpp>

#include "scheduler/scheduler.hpp"

#include <exception>
#include <source_location>
#include <string_view>

namespace ringlet::detail {

/// A shutdown cancels tasks one after another, so a task may find that one that it awaits was
/// cancelled just before it is cancelled itself. What it throws then is no fault. On a worker.
inline bool is_due_to_shutdown(const std::exception_ptr& thrown) noexcept {
  return this_thread.self->owner().is_cancelling() && is_cancellation_error(thrown);
}

/// For the exception of the task that has just ended, if nobody will catch it.
inline void report_exception(std::string_view fault, std::source_location origin =
                                                         std::source_location::current()) noexcept {
  if (const std::exception_ptr thrown = take_exception(); !is_due_to_shutdown(thrown))
    report(fault, thrown, origin);
}

}  // namespace ringlet::detail
