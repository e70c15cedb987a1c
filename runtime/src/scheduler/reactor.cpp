#include "scheduler/reactor.hpp"

#include "scheduler/worker.hpp"

namespace ringlet::detail {

void timer::arm(job& when_due) noexcept {
  due = &when_due;
  due->set_rank(current_rank());
  owner_ = &this_thread.self->home();
  owner_->add_timer(*this);
}

bool timer::disarm() noexcept { return owner_->remove_timer(*this); }

void reactor::cancel(request_kind what, int descriptor, io_target& target) noexcept {
  ring_->cancel(what, descriptor, target);
  // A worker submits to its own ring when its batch ends. Other threads must not submit at all.
  const worker* caller = this_thread.self;
  if (!caller || &caller->home() != this) ring_->wake();
}

void reactor::add_timer(timer& added) noexcept {
  {
    const biased_guard guard(timers_lock_);
    timers_.add(added);
    if (added.deadline >= next_deadline_.load(std::memory_order_relaxed)) return;
    next_deadline_ = added.deadline;
  }
  // The leader sets the flag and then reads the deadline: one side sees the other.
  if (leader_sleeps_) ring_->wake();
}

bool reactor::remove_timer(timer& removed) noexcept {
  const biased_guard guard(timers_lock_);
  if (!removed.is_linked()) return false;
  timers_.remove(removed);
  return true;
}

bool reactor::needs_attention(clock::time_point now) const noexcept {
  if (ring_->has_unsubmitted()) return true;
  return lead_.is_vacant() && (ring_->has_news() || next_deadline() <= now);
}

clock::duration reactor::begin_sleep(clock::time_point now) noexcept {
  leader_sleeps_ = true;
  const clock::time_point deadline = next_deadline();
  if (deadline == clock::time_point::max()) return clock::duration::max();
  // Timers that follow closely share a wake-up, as with the kernel's own default slack.
  constexpr clock::duration shortest_sleep = std::chrono::microseconds(50);
  return deadline <= now ? clock::duration::zero() : std::max(deadline - now, shortest_sleep);
}

job_list reactor::expire_timers(clock::time_point now) noexcept {
  leader_sleeps_.store(false, std::memory_order_relaxed);
  if (now < next_deadline()) return {};
  const biased_guard guard(timers_lock_);
  const job_list due = timers_.expire(now);
  next_deadline_ = timers_.next_deadline();
  return due;
}

void reactor::drain() noexcept {
  while (!ring_->is_idle()) {
    ring_->cancel_all();
    ring_->wait(std::chrono::milliseconds(1));
    ring_->collect();
  }
}

}  // namespace ringlet::detail
