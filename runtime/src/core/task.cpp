#include <ringlet/task.hpp>

#include <memory>
#include <system_error>
#include <utility>

namespace ringlet::detail {
namespace {

/// On its way from a task that threw to whoever resumed it.
thread_local std::exception_ptr escaped;

}  // namespace

bool is_cancellation_error(const std::exception_ptr& thrown) noexcept {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::system_error& error) {
    return error.code() == std::errc::operation_canceled;
  } catch (...) {
    return false;
  }
}

void promise_base::keep_exception(const strand& runs_in) noexcept {
  // Such as from `value()` on an interrupted send. It is the cancellation, not a second failure.
  if (runs_in.is_cancelled() && is_cancellation_error(std::current_exception())) {
    this_thread.forks.end_allowance();
    this_thread.last_ending = ending::cancelled;
    return;
  }
  escaped = std::current_exception();
  this_thread.last_ending = ending::threw;
}

std::exception_ptr take_exception() noexcept { return std::exchange(escaped, nullptr); }

std::exception_ptr* take_boxed_exception() noexcept {
  return new std::exception_ptr(take_exception());
}

void rethrow(std::exception_ptr* boxed) {
  const std::unique_ptr<std::exception_ptr> owned(boxed);
  std::rethrow_exception(*owned);
}

void drive(step next) noexcept {
  while (next.task) {
    sink& owner = next.task->reports_to();
    strand& runs_in = next.task->runs_in();
    ending how = ending::cancelled;
    this_thread.running.store(&runs_in, std::memory_order_relaxed);
    this_thread.last_await.store(next.task->position(), std::memory_order_relaxed);
    if (next.unwind || this_thread.only_unwinds) {
      next.task->destroy();
    } else {
      this_thread.forks.end_allowance();
      next.task->resume();
      how = std::exchange(this_thread.last_ending, ending::returned);
      if (how == ending::suspended) return;
    }
    next = owner.child_ended(how, runs_in);
  }
}

bool unwind(promise_base& task) noexcept {
  task.destroy();
  this_thread.forks.end_allowance();
  this_thread.last_ending = ending::cancelled;
  return true;
}

step call::child_ended(ending how, strand& /*child*/) noexcept {
  if (how == ending::threw) exception_ = take_exception();
  return {parent_, how == ending::cancelled};
}

bool call::child_failed() noexcept {
  const ending how = std::exchange(this_thread.last_ending, ending::returned);
  return child_ended(how, parent_->runs_in()).unwind && unwind(*parent_);
}

}  // namespace ringlet::detail
