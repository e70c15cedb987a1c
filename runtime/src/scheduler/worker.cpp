#include "scheduler/worker.hpp"

#include "scheduler/scheduler.hpp"

#include <compare>
#include <thread>

namespace ringlet::detail {
namespace {

constexpr clock::duration time_slice = std::chrono::microseconds(250);

/// How much of a worker's stack nested task starts may use. The rest is for the tasks themselves.
constexpr std::uintptr_t nesting_allowance = std::uintptr_t{128} * 1024;

/// Of woken tasks and paused turns, those that are outranked get one slice in so many.
constexpr unsigned unequal_batches_per_exception = 8;

/// A paused turn starts its oldest child after one slice for every so many that wait.
constexpr int children_per_slice_of_waiting = 16;

}  // namespace

/// The children that a turn had not started when its slice was over.
class worker::paused_turn final : public job, public allocated_like_frames {
 public:
  paused_turn(fork_deque::contents children, int slices) noexcept
      : children_(children), slices_(slices) {
    set_rank(current_rank());
  }

  void run() noexcept override {
    fork_deque::release(this_thread.forks.exchange(children_));
    // Newest-first keeps a tree small, but would let an endless child starve its siblings. Each
    // exception leaves a subtree half done, so they get rarer as those pile up.
    const bool oldest_is_due =
        slices_ * children_per_slice_of_waiting >= children_.bottom - children_.top;
    if (oldest_is_due) this_thread.forks.move_oldest_to_front();
    this_thread.self->turn_slices_ = oldest_is_due ? 0 : slices_;
    delete this;
  }

 private:
  fork_deque::contents children_;
  int slices_;
};

void schedule(job& woken, worker& home) noexcept {
  if (worker* here = home.calling_colleague()) [[likely]] {
    here->queue(woken);
  } else {
    home.post(woken);
  }
}

bool should_yield() noexcept { return this_thread.self->should_yield(); }

bool may_fork(const promise_base& parent, std::size_t children) noexcept {
  return !parent.runs_in().is_cancelled() && !stack_is_deep() &&
         this_thread.self->renew_forks(std::max(static_cast<int>(children) - 1, 1));
}

worker::worker(scheduler& owner, unsigned index, reactor& home) noexcept
    : scheduler_(owner),
      home_(home),
      index_(index),
      thief_(*this),
      now_(clock::now()),
      parker_(home.ring()) {}

void worker::run() noexcept {
  this_thread.self = this;
  this_thread.stack_floor = stack_position() - nesting_allowance;
  this_thread.frames.open();
  if (scheduler_.has_process_barrier()) {
    biased_lock::admit_this_thread();
  } else {
    this_thread.forks.always_lock();
  }
  forks_.store(&this_thread.forks, std::memory_order_release);
  show(&this_thread);

  busy_.start(read_clock());
  while (!scheduler_.is_stopping()) {
    const clock::time_point began = last_seen();
    const std::uint64_t jobs_before = jobs_run();
    run_batch();
    home_.rotation().handled(jobs_run() - jobs_before, began, last_seen());
    if (std::exchange(owes_hand_over_, false)) home_.lead().fill_vacancy();
    if (scheduler_.claim_rescue()) rescue_others();
    if (has_jobs()) {
      poll(home_);
    } else {
      idle();
    }
  }
  busy_.stop(read_clock());

  show(nullptr);
  fork_deque::release(this_thread.forks.exchange({}));
  biased_lock::dismiss_this_thread();
  this_thread.frames.close();
  this_thread.self = nullptr;
}

void worker::run_batch() noexcept {
  steps_since_ = last_seen();
  ready_.admit_posted();
  std::strong_ordering woken_rank = std::strong_ordering::equal;
  if (paused_.size_hint() > 0 && ready_.size_hint() > 0) {
    woken_rank = ready_.top_rank() <=> paused_.top_rank();
    if (std::is_neq(woken_rank) && ++unequal_batches_ % unequal_batches_per_exception == 0)
      woken_rank = std::strong_ordering::equal;
  }
  if (std::is_gteq(woken_rank)) run_woken();
  if (std::is_gt(woken_rank)) return;
  if (job* paused = paused_.pop()) {
    run_turn(*paused);
    read_clock();  // Its busy time may end with this turn.
  }
}

void worker::run_woken() noexcept {
  const clock::time_point batch_end = last_seen() + time_slice;
  while (job* next = ready_.pop()) {
    run_turn(*next);
    spend_step();
    if (last_seen() >= batch_end) break;
  }
  check_pace();
}

void worker::run_turn(job& first) noexcept {
  jobs_run_.bump();
  turn_end_ = last_seen() + time_slice;
  turn_has_forked_ = false;
  turn_slices_ = 0;
  this_thread.forks.set_rank(first.rank());
  first.run();
  if (!this_thread.forks.looks_empty()) run_forks();
}

void worker::run_forks() noexcept {
  fork_deque& forks = this_thread.forks;
  while (!turn_is_over()) {
    promise_base* child = forks.pop();
    if (!child) return;
    if (!forks.looks_empty()) scheduler_.offer_work(last_seen());
    drive({&child->from_deque()});
    spend_step();
  }
  if (forks.looks_empty()) return;
  // A thief may take the last child meanwhile, and nothing would then wait for the paused turn.
  const fork_deque::contents left = forks.exchange({});
  if (left.top == left.bottom) {
    fork_deque::release(left);
  } else {
    paused_.push(*new paused_turn(left, turn_slices_ + 1));
  }
}

bool worker::renew_forks(int pushes) noexcept {
  // Most turns fork only a few times, and are spared the clock.
  if (std::exchange(turn_has_forked_, true)) {
    const clock::time_point now = read_clock();
    const int taken = std::max(1, fork_stride_.steps() - this_thread.forks.forfeited());
    fork_stride_.adapt(taken, now - forks_since_);
  } else {
    fork_stride_.restart();
  }
  forks_since_ = last_seen();
  if (forks_since_ >= turn_end_) return false;

  this_thread.forks.allow(pushes + fork_stride_.steps() - 1);
  scheduler_.offer_work(forks_since_);
  return true;
}

bool worker::should_yield() noexcept {
  spend_step();
  return turn_is_over();
}

void worker::spend_step() noexcept {
  if (--this_thread.steps_left <= 0) [[unlikely]]
    check_pace();
}

void worker::check_pace() noexcept {
  const int taken = step_stride_.steps() - this_thread.steps_left;
  if (taken == 0) return;
  const clock::time_point now = read_clock();
  const clock::duration elapsed = now - std::exchange(steps_since_, now);
  step_stride_.adapt(taken, elapsed);
  this_thread.steps_left = step_stride_.steps();

  ready_.admit_posted();
  const auto waiting = static_cast<clock::rep>(ready_.size_hint());
  const clock::duration step = elapsed / taken;
  // Tasks that work between their awaits, like the stages of a pipeline, gain from being apart.
  const bool long_turn = step > thief::worthwhile && now > turn_end_ - time_slice + backed_up_after;
  if (waiting * step > backed_up_after || (waiting > 0 && long_turn)) scheduler_.offer_work(now);
}

clock::time_point worker::read_clock() noexcept {
  const clock::time_point now = clock::now();
  now_.store(now, std::memory_order_relaxed);
  if (is_stepped_) [[unlikely]]
    turn_end_ = now;  // Its clock stands still while a task runs.
  return now;
}

void worker::start(job& task) noexcept {
  queue(task);
  scheduler_.offer_work(last_seen());
}

void worker::post(job& woken) noexcept {
  // The job may be the runtime's last, and the runtime must outlive this call.
  ++posters_;
  ready_.post(woken);
  parker_.wake();
  --posters_;
}

void worker::wait_for_posters() const noexcept {
  while (posters_ != 0) std::this_thread::yield();
}

worker* worker::next_host() noexcept {
  worker& chosen = scheduler_.worker_at(index_ + hosts_chosen_++);
  return &chosen.home_ == &home_ ? nullptr : &chosen;
}

void worker::show(const thread_state* state) noexcept {
  const spin_guard guard(shown_lock_);
  shown_ = state;
}

worker::occupation worker::current_occupation() noexcept {
  const spin_guard guard(shown_lock_);
  if (!shown_ || !parker_.is_awake()) return {};
  return {shown_->running.load(std::memory_order_relaxed),
          shown_->last_await.load(std::memory_order_relaxed)};
}

bool worker::has_stealable_work() const noexcept {
  const fork_deque* forks = forks_.load(std::memory_order_acquire);
  return has_jobs() || (forks && !forks->looks_empty());
}

worker_metrics worker::metrics() const noexcept {
  return {.jobs_run = jobs_run_.read(),
          .steals = steals_.read(),
          .parks = parks_.read(),
          .rescues = rescues_.read(),
          .turns_as_leader = turns_as_leader_.read(),
          .submissions = submissions_.read(),
          .completions = completions_.read(),
          .queue_depth = ready_.size_hint() + paused_.size_hint(),
          .busy_time = busy_.read(clock::now())};
}

}  // namespace ringlet::detail
