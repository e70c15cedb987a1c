// How a simulated worker runs: one job at a time, in any order that several real ones could take.
//
// Its thread counts as having a deep stack, so every child starts from the deque. What happens then
// does not depend on the size of stack frames, which differs between builds.
#include "scheduler/worker.hpp"

#include <vector>

namespace ringlet::detail {
namespace {

/// In random order a tree of tasks would unfold whole. Past this many jobs it goes depth first.
constexpr std::size_t most_scattered = 1024;
constexpr int most_starts_per_step = 4096;

/// A turn ends after up to so many awaits that need not have suspended.
constexpr int longest_turn = 16;

class scattered_child final : public job, public allocated_like_frames {
 public:
  explicit scattered_child(promise_base& child) noexcept : child_(child) {
    set_rank(current_rank());
  }

 private:
  void describe_queued(wait_report& report) override { report.suspends(child_); }

  void run() noexcept override {
    promise_base& child = child_;
    delete this;
    drive({&child});
  }

  promise_base& child_;
};

}  // namespace

bool worker::step(random_generator& chance) noexcept {
  is_stepped_ = true;
  this_thread.self = this;
  shown_ = &this_thread;
  parker_.announce_awake();
  home_.ring().submit();
  read_clock();
  ready_.admit_posted();
  collect(home_);

  shuffle_jobs(chance);
  if (job* next = ready_.pop()) {
    jobs_run_.bump();
    turn_end_ = clock::time_point::max();
    step_stride_ = stride(longest_turn);
    this_thread.steps_left = 1 + static_cast<int>(chance.below(longest_turn));
    this_thread.forks.set_rank(next->rank());
    next->run();
    scatter_forks();
    this_thread.forks.set_rank(priority::normal);
    home_.ring().submit();
  }

  parker_.leave_to_ring();
  this_thread.self = nullptr;
  return has_jobs();
}

void worker::shuffle_jobs(random_generator& chance) noexcept {
  const std::size_t count = ready_.size_hint();
  // A long queue is shuffled less often, so that the cost for each job stays the same.
  steps_until_shuffle_ = std::min(steps_until_shuffle_, count / 4);
  if (count < 2 || std::exchange(steps_until_shuffle_, steps_until_shuffle_ - 1) > 0) return;
  steps_until_shuffle_ = count / 4;

  std::vector<job*> jobs(count);
  job_list queued = ready_.take(count);
  for (job*& each : jobs) each = queued.pop();
  chance.shuffle(jobs);
  for (job* each : jobs) queued.push(*each);
  ready_.append(queued);
}

void worker::scatter_forks() noexcept {
  fork_deque& forks = this_thread.forks;
  bool has_siblings = false;
  for (int starts = 0; promise_base* child = forks.pop();) {
    has_siblings |= !forks.looks_empty();
    // An only child is a call, which nothing interrupts.
    const bool at_once = !has_siblings || ready_.size_hint() >= most_scattered;
    if (at_once && ++starts <= most_starts_per_step) {
      drive({&child->from_deque()});
    } else {
      queue(*new scattered_child(child->from_deque()));
    }
  }
}

}  // namespace ringlet::detail
