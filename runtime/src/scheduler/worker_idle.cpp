// Where a worker's jobs come from: its ring, a colleague who is busy, or one who is stuck.
#include "core/backoff.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/worker.hpp"

#include <cstdint>
#include <thread>

namespace ringlet::detail {
namespace {

class stolen_child final : public job {
 public:
  explicit stolen_child(fork_deque::stolen child) noexcept : child_(child.task->from_deque()) {
    set_rank(child.rank);
  }
  void run() noexcept override { drive({&child_}); }

 private:
  promise_base& child_;
};

}  // namespace

void worker::poll(reactor& source) noexcept {
  source.ring().submit();
  read_clock();
  if (!source.lead().try_lead(parker_)) return;
  collect(source);
  source.lead().hand_over();
}

bool worker::collect(reactor& source) noexcept {
  const std::size_t completions = source.ring().collect();
  const job_list due = source.expire_timers(last_seen());
  ready_.append(due);
  if (completions + due.size() == 0) return false;
  completions_.bump(completions);
  if (&source == &home_) turns_as_leader_.bump();
  return true;
}

void worker::idle() noexcept {
  if (steal()) return;

  parker_.announce_idle();
  scheduler_.want_work(thief_.rests_until());
  if (ready_.empty() && !scheduler_.is_stopping() && !scheduler_.wants_rescue()) {
    take_turn_on_ring();
  } else {
    parker_.announce_awake();
  }
  scheduler_.worker_woke();
  // It took the invitation that was meant for all who sleep, and may have other things to do.
  if (invited_.load(std::memory_order_relaxed)) scheduler_.want_work(thief_.rests_until());
}

bool worker::invite() noexcept {
  if (parker_.is_awake()) return false;
  invited_ = true;
  return parker_.wake();
}

bool worker::steal() noexcept {
  const bool invited = invited_.load(std::memory_order_relaxed) && invited_.exchange(false);
  if (!invited && last_seen() < thief_.rests_until()) return false;

  thief::loot taken;
  if (thief_.sees_work()) {
    // What it has queued for the kernel must not wait for somebody else's work.
    poll(home_);
    if (has_jobs()) return true;
    taken = thief_.steal();
  }
  if (taken.empty()) {
    if (invited) thief_.came_in_vain(last_seen());
    return false;
  }
  steals_.bump();
  const clock::time_point began = read_clock();
  run_loot(taken);
  if (!taken.woken.empty()) run_batch();
  thief_.judge(taken, began, read_clock());
  return true;
}

void worker::run_loot(const thief::loot& taken) noexcept {
  ready_.append(taken.woken);
  paused_.append(taken.paused);
  // Where there was work for one thief there may be work for the next.
  scheduler_.offer_work(last_seen());
  if (taken.child.task) {
    stolen_child first(taken.child);
    run_turn(first);
  }
}

void worker::take_turn_on_ring() noexcept {
  leadership& lead = home_.lead();
  if (!lead.lead_or_follow(parker_)) {
    home_.ring().submit();
    parks_.bump();
    busy_.stop(last_seen());
    parker_.sleep_as_follower();
    busy_.start(read_clock());
    if (!lead.stop_following(parker_)) {
      parker_.announce_awake();
      return;
    }
    // The wake-up that brought the lead may have hidden another.
    parker_.announce_idle();
  }
  if (ready_.empty() && !scheduler_.is_stopping() && !scheduler_.wants_rescue() && !invited_)
    wait_on_ring();
  parker_.announce_awake();

  const rotation_policy::wake next = home_.rotation().choose(collect(home_), last_seen());
  owes_hand_over_ = next == rotation_policy::wake::after_batch;
  if (next == rotation_policy::wake::now) {
    lead.hand_over();
  } else {
    lead.vacate();
  }
}

void worker::wait_on_ring() noexcept {
  driver& ring = home_.ring();
  // Submitting and waiting are one system call, unless there is to be a spin between them.
  if (spin_.should_spin()) {
    ring.submit();
    read_clock();
    if (ring.has_news() && !ring.has_deferred_news()) return;
  }
  const bool only_waits = !ring.has_unsubmitted();
  const clock::time_point began = last_seen();
  busy_.stop(began);
  if (spin_.should_spin() && spin()) {
    ring.submit();
  } else {
    parks_.bump();
    parker_.sleep_on_ring(home_.begin_sleep(read_clock()));
  }
  const clock::time_point ended = read_clock();
  busy_.start(ended);
  if (ended >= home_.next_deadline()) {
    spin_.waited(clock::duration::max());  // Nobody waits for the answer to a timer.
  } else if (only_waits) {
    spin_.waited(ended - began);
  }
}

bool worker::spin() noexcept {
  if (!scheduler_.claim_spin()) return false;
  const clock::time_point give_up = last_seen() + spin_policy::longest_spin;
  const bool gives_way = spin_.take_expects_thread();
  bool found = false;
  while (!found && read_clock() < give_up) {
    gives_way ? std::this_thread::yield() : relax();
    found = home_.ring().has_news() || parker_.was_woken() || last_seen() >= home_.next_deadline();
  }
  scheduler_.release_spin();
  return found;
}

void worker::rescue_others() noexcept {
  for (unsigned i = 1; i < scheduler_.size(); ++i) {
    worker& stuck = scheduler_.worker_at(index_ + i);
    if (!stuck.needs_rescue_.exchange(false)) continue;
    rescues_.bump();
    const thief::loot taken = thief_.take_all(stuck);
    ready_.append(taken.woken);
    poll(stuck.home_);
    run_loot({.paused = taken.paused, .child = taken.child});
    read_clock();  // Its busy time may end with this turn.
  }
}

}  // namespace ringlet::detail
