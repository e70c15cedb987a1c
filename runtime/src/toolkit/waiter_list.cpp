#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/waiter_list.hpp>

#include "toolkit/blocked_thread.hpp"

namespace ringlet::detail {

waiter_list::~waiter_list() {
  if (has_waiters())
    misuse(
        "a lock or an event was destroyed while a task waited for it: let it outlive the tasks "
        "that use it");
}

void waiter_list::serve_waiters_and_unlock(biased_lock::ticket held) noexcept {
  // Most often there is one at most, which needs no list.
  queued_operation* last_served = nullptr;
  job_list served;
  for (queued_operation* next = waiters_.front(); next;) {
    queued_operation& candidate = *std::exchange(next, waiters_.after(*next));
    if (candidate.attempt(true)) {
      waiters_.remove(candidate);
      if (last_served) served.push(*last_served);
      last_served = &candidate;
    } else if (serving_ == order::strict) {
      break;
    }
  }
  held.unlock();

  // A task that goes on may destroy the list.
  const auto release = [](queued_operation& done) {
    done.is_awaited_by_a_task() ? done.wake() : done.run();
  };
  while (job* each = served.pop()) release(static_cast<queued_operation&>(*each));
  if (last_served) release(*last_served);
}

bool queued_operation::attempt_or_queue() noexcept {
  waiter_list& list = *list_;
  const biased_lock::ticket held = list.lock_.lock();
  if (attempt(!list.has_waiters())) {
    list.serve_and_unlock(held);
    return true;
  }
  list.waiters_.push_back(*this);
  held.unlock();
  return false;
}

operation::status queued_operation::advance(bool cancelled) noexcept {
  if (was_ever_linked()) return list_ ? status::done : status::withdrawn;
  if (cancelled) return status::withdrawn;
  // A task that yielded with the lock would make the others queue up, and from then on each use of
  // the lock would be a task switch.
  if (should_yield() && would_take_lock()) {
    wake();
    return status::waiting;
  }
  return attempt_or_queue() ? status::done : status::waiting;
}

void queued_operation::interrupt() noexcept {
  waiter_list& list = *list_;
  const biased_lock::ticket held = list.lock_.lock();
  if (!is_linked()) {
    held.unlock();
    return;
  }
  list.waiters_.remove(*this);
  list_ = nullptr;
  if (list.serving_ == waiter_list::order::any) {
    held.unlock();
  } else {
    list.serve_and_unlock(held);  // It may have held up those behind it.
  }
  wake();
}

/// Stands in the list for an operation that a plain thread waits for.
class queued_operation::thread_proxy final : public queued_operation, public blocked_thread {
 public:
  explicit thread_proxy(queued_operation& real) noexcept
      : queued_operation(*real.list_), real_(real) {}

 private:
  bool attempt(bool first_in_line) noexcept override { return real_.attempt(first_in_line); }
  void run() noexcept override { release(); }
  void describe_wait(wait_report& /*of_no_task*/) const override {}

  queued_operation& real_;
};

void queued_operation::block() noexcept {
  if (this_thread.self) misuse("get() was called inside a task: use co_await instead");
  thread_proxy proxy(*this);
  if (!proxy.attempt_or_queue()) proxy.wait();
}

}  // namespace ringlet::detail
