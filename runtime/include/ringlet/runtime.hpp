#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/options.hpp>
#include <ringlet/result.hpp>
#include <ringlet/spawn.hpp>
#include <ringlet/task_dump.hpp>

#include <memory>
#include <optional>
#include <utility>

namespace ringlet {

/// The threads and rings that run tasks. A program usually has one, in `main`.
class runtime {
 public:
  /// Starts the workers. Throws `std::invalid_argument` for an option out of range, and
  /// `std::system_error` if the kernel refuses a thread, or the driver that was demanded.
  explicit runtime(const runtime_options& options = {});

  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;

  /// Shuts down with no deadline, unless `shutdown` was called.
  ~runtime();

  /// Runs `work` on the workers while the calling thread sleeps, and returns its value or throws
  /// its exception. Tasks use `co_await` instead.
  template <runnable Work>
  value_of<Work> block_on(Work work) {
    return spawn(as_task(detail::unwrap(work))).get();
  }

  /// Starts `work`. Any thread may call it. Throws `std::logic_error` after `shutdown`.
  template <runnable Work>
  join_handle<value_of<Work>> spawn(priority rank, Work work) {
    auto* state = detail::make_spawned(rank, std::move(work));
    state->launch_on(*scheduler_);
    return join_handle(*state);
  }

  /// The same with the calling task's priority, which is normal on other threads.
  template <runnable Work>
  join_handle<value_of<Work>> spawn(Work work) {
    return spawn(detail::current_rank(), std::move(work));
  }

  /// Cancels every task, waits for them to unwind and for the blocking pool's queue to drain, and
  /// stops the threads. If some are still running after `limit`, because they are shielded, never
  /// await or are in a blocking call, it reports them and returns `std::errc::timed_out`. The
  /// threads then stay until those tasks end, or the process does.
  result<> shutdown(delay limit);

  unsigned threads() const noexcept;
  const driver_info& driver() const noexcept;
  runtime_metrics metrics() const;

  /// Any thread may call it, also while workers are stuck.
  task_dump dump_tasks() const;

 private:
  std::shared_ptr<detail::scheduler> scheduler_;
  std::unique_ptr<runtime> signal_listener_;
  bool shut_down_ = false;
};

/// Which worker runs the calling task, counting from zero. It can change at every await. Empty on
/// other threads.
std::optional<unsigned> worker_index() noexcept;

}  // namespace ringlet
