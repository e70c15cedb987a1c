#pragma once

#include <ringlet/options.hpp>

#include "driver/host.hpp"
#include "scheduler/reactor.hpp"
#include "scheduler/task_registry.hpp"
#include "scheduler/watchdog.hpp"
#include "scheduler/worker.hpp"

#include <atomic>
#include <latch>
#include <memory>
#include <span>
#include <thread>
#include <vector>

namespace ringlet::detail {

/// The workers of one runtime, and the little that they share.
///
/// Waking a worker to steal is only ever an optimisation: work that nobody was woken for is run by
/// its owner, or found by the watchdog. So that protocol needs no ordering.
class scheduler : immovable {
 public:
  /// Starts the threads, unless the host is simulated. `options` are valid, and name the number of
  /// threads.
  scheduler(const runtime_options& options, host& machine);

  /// No task may be left.
  ~scheduler() { stop(); }

  // Shutting down, in this order.
  void cancel_tasks() noexcept;
  std::size_t wait_for_tasks(clock::duration limit) noexcept;
  void stop() noexcept;

  unsigned size() const noexcept { return static_cast<unsigned>(workers_.size()); }
  std::span<const std::unique_ptr<worker>> workers() const noexcept { return workers_; }

  /// The index wraps round.
  worker& worker_at(unsigned index) const noexcept { return *workers_[index % workers_.size()]; }

  /// For tasks from other threads.
  worker& next_worker() noexcept { return worker_at(submissions_.fetch_add(1, relaxed)); }

  host& machine() const noexcept { return machine_; }
  const driver_info& chosen_driver() const noexcept { return chosen_driver_; }
  bool is_current() const noexcept { return workers_.front()->calling_colleague() != nullptr; }
  bool is_cancelling() const noexcept { return cancelling_; }
  bool is_stopping() const noexcept { return stopping_; }
  bool has_process_barrier() const noexcept { return has_process_barrier_; }

  /// An idle worker would like to be woken for work that turns up from `time` on.
  void want_work(clock::time_point time) noexcept {
    if (size() > 1 && time < work_wanted_from_.load(relaxed))
      work_wanted_from_.store(time, relaxed);
  }

  /// The caller has work that another worker could take.
  void offer_work(clock::time_point now) noexcept {
    if (now >= work_wanted_from_.load(relaxed)) [[unlikely]]
      invite_thief();
  }

  void request_rescue() noexcept;
  bool wants_rescue() const noexcept { return rescue_wanted_; }
  bool claim_rescue() noexcept { return wants_rescue() && rescue_wanted_.exchange(false); }

  /// One worker at a time may spin.
  bool claim_spin() noexcept { return !spinning_.exchange(true, relaxed); }
  void release_spin() noexcept { spinning_.store(false, relaxed); }

  void worker_woke() noexcept { watchdog_.worker_woke(); }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  void start_threads(bool pin);
  void invite_thief() noexcept;
  void wake_one() noexcept;

  host& machine_;
  const bool has_process_barrier_;
  driver_info chosen_driver_{};
  std::vector<std::unique_ptr<reactor>> reactors_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::atomic<bool> cancelling_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> rescue_wanted_{false};
  watchdog watchdog_;

  alignas(64) std::atomic<clock::time_point> work_wanted_from_{clock::time_point::max()};
  alignas(64) std::atomic<unsigned> submissions_{0};
  std::atomic<bool> spinning_{false};

  straggler_count stragglers_;
  std::vector<std::thread> threads_;
  std::thread watchdog_thread_;
  std::latch workers_stopped_;
  std::latch rings_drained_{1};
};

}  // namespace ringlet::detail
