#include <ringlet/task.hpp>

#include <utility>

namespace ringlet::detail {
namespace {

/// On its way from a task that threw to whoever resumed it.
thread_local std::exception_ptr escaped;

}  // namespace

void promise_base::unhandled_exception() noexcept {
  escaped = std::current_exception();
  this_thread.last_ending = ending::threw;
}

std::exception_ptr take_exception() noexcept { return std::exchange(escaped, nullptr); }

void drive(step next) noexcept {
  while (next.task) {
    sink& owner = *next.task->reports_to;
    strand& runs_in = *next.task->runs_in;
    ending how = ending::cancelled;
    if (!next.unwind) {
      next.task->resume();
      how = std::exchange(this_thread.last_ending, ending::returned);
      if (how == ending::suspended) return;
    }
    if (how == ending::cancelled) next.task->destroy();
    next = owner.child_ended(how, runs_in);
  }
}

void defer(promise_base& task) noexcept {
  this_thread.forks.reserve(1);
  this_thread.forks.push(&task);
  this_thread.forks_left = 0;  // That push used up room that the count had been promised.
}

step call::child_ended(ending how, strand& /*child*/) noexcept {
  if (how == ending::threw) exception_ = take_exception();
  return {parent_, how == ending::cancelled};
}

bool call::child_failed(promise_base& child) noexcept {
  const ending how = std::exchange(this_thread.last_ending, ending::returned);
  if (how == ending::cancelled) child.destroy();
  return child_ended(how, *parent_->runs_in).unwind && leave_task(ending::cancelled);
}

}  // namespace ringlet::detail
