#pragma once

#include <ringlet/detail/scheduling.hpp>
#include <ringlet/detail/stride.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/random.hpp>

#include "scheduler/busy_meter.hpp"
#include "scheduler/job_queue.hpp"
#include "scheduler/parker.hpp"
#include "scheduler/reactor.hpp"
#include "scheduler/spin_policy.hpp"
#include "scheduler/task_registry.hpp"
#include "scheduler/thief.hpp"

#include <atomic>
#include <cstdint>

namespace ringlet::detail {

class scheduler;

/// A count that one thread raises and any thread reads.
class counter {
 public:
  void bump(std::uint64_t by = 1) noexcept { value_.store(read() + by, std::memory_order_relaxed); }
  std::uint64_t read() const noexcept { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

/// One thread that runs tasks. It goes round: woken tasks for up to a time slice, one `when_all`
/// tree for up to a time slice, and then its ring, where it sleeps if there is nothing else.
///
/// A job and the children that it forks make a turn. Children that are left when the turn's slice
/// is over leave the deque together, as one paused job, so the deque is empty between turns and no
/// tree can bury another. All tasks of a turn have the same priority.
///
/// `worker.cpp` runs jobs, `worker_idle.cpp` finds them, and `worker_step.cpp` does both in a
/// simulation.
class alignas(64) worker : immovable {
 public:
  /// A worker is backed up when the last job in its queue would wait longer than it takes another
  /// worker to wake up and take it.
  static constexpr clock::duration backed_up_after = std::chrono::microseconds(30);

  worker(scheduler& owner, unsigned index, reactor& home) noexcept;

  // For its own thread.

  /// Returns when the scheduler stops.
  void run() noexcept;

  /// In place of `run`, for a worker without a thread: takes in its news, and runs one job that
  /// chance picks. False if no job is left. A `post` then wakes its ring.
  bool step(random_generator& chance) noexcept;

  void queue(job& woken) noexcept { ready_.push(woken); }

  /// Queues a new task, which unlike a woken one has no reason to stay near its creator.
  void start(job& task) noexcept;

  /// Starts a request on its ring.
  void submit(const request& what, io_target& target) noexcept {
    submissions_.bump();
    home_.ring().start(what, target);
  }

  bool should_yield() noexcept;
  bool renew_forks(int pushes) noexcept;
  clock::time_point read_clock() noexcept;
  bool turn_is_over() const noexcept { return last_seen() >= turn_end_; }

  std::size_t random_below(std::size_t bound) noexcept { return random_.below(bound); }

  spin_policy& spinning() noexcept { return spin_; }

  /// The worker whose ring the next accepted connection should use. Null for this one's.
  worker* next_host() noexcept;

  // For any thread.

  void post(job& woken) noexcept;

  /// Wakes the worker, if it is idle, to look for something to steal.
  bool invite() noexcept;

  /// The calling thread's worker, if that belongs to the same runtime.
  worker* calling_colleague() const noexcept {
    worker* caller = this_thread.self;
    return caller && &caller->scheduler_ == &scheduler_ ? caller : nullptr;
  }

  /// It is running tasks, and has not looked at the clock, or its ring, since `time`.
  bool is_stuck_since(clock::time_point time) const noexcept {
    return parker_.is_awake() && last_seen() < time;
  }
  clock::time_point last_seen() const noexcept { return now_.load(std::memory_order_relaxed); }

  std::uint64_t jobs_run() const noexcept { return jobs_run_.read(); }

  struct occupation {
    const strand* running = nullptr;  ///< Null if it is idle. It may be gone: only compare it.
    std::source_location last_await;
  };
  occupation current_occupation() noexcept;

  template <class Visit>
  void for_each_queued(Visit visit) {
    ready_.for_each(visit);
  }

  bool has_stealable_work() const noexcept;
  void ask_for_rescue() noexcept { needs_rescue_ = true; }

  /// Returns once no other thread is inside `post`.
  void wait_for_posters() const noexcept;

  unsigned index() const noexcept { return index_; }
  scheduler& owner() const noexcept { return scheduler_; }
  reactor& home() const noexcept { return home_; }
  parker& sleeper() noexcept { return parker_; }
  task_registry& tasks() noexcept { return tasks_; }
  worker_metrics metrics() const noexcept;

 private:
  friend thief;
  class paused_turn;

  void run_batch() noexcept;
  void run_turn(job& first) noexcept;
  void run_forks() noexcept;
  void run_woken() noexcept;
  void spend_step() noexcept;
  void check_pace() noexcept;
  void show(const thread_state* state) noexcept;
  void shuffle_jobs(random_generator& chance) noexcept;
  void scatter_forks() noexcept;

  bool has_jobs() const noexcept { return ready_.size_hint() + paused_.size_hint() > 0; }
  void poll(reactor& source) noexcept;
  bool collect(reactor& source) noexcept;
  void idle() noexcept;
  bool steal() noexcept;
  void take_turn_on_ring() noexcept;
  void wait_on_ring() noexcept;
  bool spin() noexcept;
  void rescue_others() noexcept;
  void run_loot(const thief::loot& taken) noexcept;

  scheduler& scheduler_;
  reactor& home_;
  const unsigned index_;

  // Its own.
  stride step_stride_{128};
  stride fork_stride_{1024};
  clock::time_point steps_since_;
  clock::time_point forks_since_;
  clock::time_point turn_end_;
  bool turn_has_forked_ = false;
  int turn_slices_ = 0;  ///< Since the turn last started its oldest child.
  bool owes_hand_over_ = false;
  bool is_stepped_ = false;
  std::size_t steps_until_shuffle_ = 0;
  unsigned unequal_batches_ = 0;
  unsigned hosts_chosen_ = 0;
  random_generator random_;
  spin_policy spin_;
  thief thief_;

  // Written by it, read by others.
  std::atomic<clock::time_point> now_;  ///< Its last reading of the clock.
  std::atomic<fork_deque*> forks_{nullptr};
  counter jobs_run_, steals_, parks_, rescues_, turns_as_leader_, submissions_, completions_;
  busy_meter busy_;

  // Written by others too.
  alignas(64) job_queue ready_;
  job_queue paused_;
  task_registry tasks_;
  parker parker_;
  std::atomic<bool> invited_{false};
  std::atomic<bool> needs_rescue_{false};
  std::atomic<unsigned> posters_{0};
  spin_lock shown_lock_;
  const thread_state* shown_ = nullptr;  ///< Under that lock, which keeps its thread from ending.
};

}  // namespace ringlet::detail
