#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/immovable.hpp>

#include <cstdint>
#include <mutex>
#include <source_location>
#include <thread>
#include <vector>

namespace ringlet::detail {

class scheduler;
class worker;

/// Reports, once, each task that holds a worker past a threshold. It is the watchdog's, and
/// leaves the dump and the log's sink, which may take long, to a thread that lives while reports
/// wait.
class stall_detector : immovable {
 public:
  stall_detector(scheduler& watched, clock::duration threshold) noexcept
      : scheduler_(watched), threshold_(threshold) {}

  ~stall_detector() { finish(); }

  bool is_on() const noexcept { return threshold_ != clock::duration::max(); }

  /// How often it needs to look.
  clock::duration interval() const noexcept { return threshold_ / 8; }

  /// `slept` is how long the watchdog meant to sleep. Counting that, and not the clock, leaves out
  /// the time for which the whole process was stopped.
  void look(clock::duration slept);
  /// Waits until every report is written.
  void finish() noexcept;

 private:
  struct record {
    clock::time_point last_seen;
    std::uint64_t jobs_run = 0;  ///< It may run many jobs between two readings of the clock.
    clock::duration held{};
  };

  struct stall {
    worker* stuck;
    std::uint64_t jobs_run;
    std::source_location last_await;
  };

  void note_stall(worker& stuck);
  void start_reporter();
  void write_reports();
  void report_stall(const stall& found) const;

  scheduler& scheduler_;
  clock::duration threshold_;
  std::vector<record> records_;
  std::thread reporter_;

  std::mutex mutex_;  ///< Guards the rest.
  std::vector<stall> unreported_;
  std::uint64_t left_out_ = 0;
  bool is_reporting_ = false;
};

}  // namespace ringlet::detail
