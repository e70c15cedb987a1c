#include <ringlet/detail/spawned.hpp>
#include <ringlet/log.hpp>

#include "scheduler/scheduler.hpp"
#include "scheduler/worker.hpp"

#include <condition_variable>
#include <mutex>
#include <stdexcept>

namespace ringlet::detail {
namespace {

class blocked_thread final : public joiner {
 public:
  void wait() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [this] { return finished_; });
  }

  void task_finished() noexcept override {
    const std::lock_guard guard(mutex_);  // Keeps this object alive through the notification.
    finished_ = true;
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool finished_ = false;
};

}  // namespace

spawned_base::~spawned_base() {
  if (exception_) report("a task threw, and nobody awaited it", exception_);
}

void spawned_base::launch_here() noexcept {
  worker* here = this_thread.self;
  if (!here) misuse("ringlet::spawn was called outside a task: use runtime::spawn");
  registry_ = &here->tasks();
  registry_->add(*this);
  here->start(*this);
}

void spawned_base::launch_on(scheduler& target) {
  if (target.is_current()) {
    launch_here();
    return;
  }
  worker& chosen = target.next_worker();
  registry_ = &chosen.tasks();
  if (!registry_->add_unless_closed(*this)) {
    task_->destroy();
    delete this;
    throw std::logic_error("the runtime has been shut down, and takes no more tasks");
  }
  chosen.post(*this);
}

step spawned_base::child_ended(ending how, strand& /*child*/) noexcept {
  if (how == ending::threw) exception_ = take_exception();
  was_cancelled_ = how == ending::cancelled;
  registry_->remove(*this);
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
  blocked_thread self;
  if (add_joiner(self)) self.wait();
}

bool join_operation::must_start_although_cancelled() noexcept {
  began_cancelled_ = true;
  return true;
}

operation::status join_operation::advance(bool cancelled) noexcept {
  if (cancelled || stopping_) target_->cancel();
  if (target_->add_joiner(*this)) return status::waiting;
  const bool unwinds = began_cancelled_ || (cancelled && target_->was_cancelled());
  return unwinds ? status::withdrawn : status::done;
}

void join_operation::interrupt() noexcept {
  if (target_->remove_joiner(*this)) wake();
}

}  // namespace ringlet::detail
