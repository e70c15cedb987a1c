#include <ringlet/detail/spawned.hpp>
#include <ringlet/log.hpp>

#include "scheduler/scheduler.hpp"
#include "scheduler/worker.hpp"
#include "toolkit/blocked_thread.hpp"
#include "toolkit/unseen_exception.hpp"

#include <stdexcept>

namespace ringlet::detail {
namespace {

struct joining_thread final : joiner, blocked_thread {
  void task_finished() noexcept override { release(); }
};

}  // namespace

spawned_base::~spawned_base() {
  if (!exception_) return;
  report("a task threw, and nobody awaited it", *exception_);
  delete exception_;
}

void spawned_base::launch_here() noexcept {
  worker* here = this_thread.self;
  if (!here) misuse("ringlet::spawn was called outside a task: use runtime::spawn");
  here->tasks().expect_task();
  here->start(*this);
}

void spawned_base::launch_on(scheduler& target) {
  if (target.is_current()) {
    launch_here();
    return;
  }
  worker& chosen = target.next_worker();
  if (!chosen.tasks().expect_task_unless_closed()) {
    task_->destroy();
    exception_ = nullptr;
    delete this;
    throw std::logic_error("the runtime has been shut down, and takes no more tasks");
  }
  chosen.post(*this);
}

void spawned_base::run() noexcept {
  promise_base* task = task_;
  registry_ = &this_thread.self->tasks();
  registry_->add(*this);
  drive({task});
}

void spawned_base::describe_queued(wait_report& report) {
  report.suspends(*task_);
  report.has_not_started();
}

step spawned_base::child_ended(ending how, strand& /*child*/) noexcept {
  registry_->remove(*this);
  exception_ = how == ending::threw ? take_boxed_exception() : nullptr;
  if (exception_ && is_due_to_shutdown(*exception_)) {
    delete std::exchange(exception_, nullptr);
    how = ending::cancelled;
  }
  if (how == ending::cancelled) strand_.mark_valueless();
  // Releases the outcome to the handle, and acquires the joiner.
  const std::uintptr_t before = state_.exchange(finished, std::memory_order_acq_rel);
  if (before == abandoned) {
    delete this;
  } else if (before != running) {
    reinterpret_cast<joiner*>(before)->task_finished();  // NOLINT(performance-no-int-to-ptr)
  }
  return {};
}

void spawned_base::abandon() noexcept {
  if (is_finished() || state_.exchange(abandoned, std::memory_order_acq_rel) == finished)
    delete this;
}

bool spawned_base::add_joiner(joiner& waiting) noexcept {
  if (is_finished()) return false;
  std::uintptr_t expected = running;
  if (state_.compare_exchange_strong(expected, reinterpret_cast<std::uintptr_t>(&waiting),
                                     std::memory_order_acq_rel))
    return true;
  if (expected != finished) misuse("two tasks await one join_handle: let only one of them");
  return false;
}

bool spawned_base::remove_joiner(joiner& waiting) noexcept {
  auto expected = reinterpret_cast<std::uintptr_t>(&waiting);
  return state_.compare_exchange_strong(expected, running, std::memory_order_relaxed);
}

void spawned_base::block_until_finished() noexcept {
  if (this_thread.self)
    misuse("block_on or join_handle::get was called inside a task: use co_await instead");
  joining_thread self;
  if (add_joiner(self)) self.wait();
}

bool join_operation::must_start_although_cancelled() noexcept {
  began_cancelled_ = true;
  return true;
}

operation::status join_operation::advance(bool cancelled) noexcept {
  if (cancelled || stopping_) target_->cancel();
  // A killed process waits for nobody: two of its tasks may be waiting for each other.
  if (this_thread.only_unwinds) return status::withdrawn;
  if (target_->add_joiner(*this)) return status::waiting;
  const bool unwinds = began_cancelled_ || (cancelled && target_->was_cancelled());
  return unwinds ? status::withdrawn : status::done;
}

void join_operation::interrupt() noexcept {
  if (target_->remove_joiner(*this)) wake();
}

}  // namespace ringlet::detail
