#pragma once

#include <ringlet/clock.hpp>

#include <cstdint>
#include <vector>

namespace ringlet::detail {

class scheduler;
class worker;

/// Reports, once, each task that holds a worker past a threshold. It is the watchdog's.
class stall_detector {
 public:
  stall_detector(scheduler& watched, clock::duration threshold) noexcept
      : scheduler_(watched), threshold_(threshold) {}

  bool is_on() const noexcept { return threshold_ != clock::duration::max(); }

  /// How often it needs to look.
  clock::duration interval() const noexcept { return threshold_ / 8; }

  /// `slept` is how long the watchdog meant to sleep. Counting that, and not the clock, leaves out
  /// the time for which the whole process was stopped.
  void look(clock::duration slept);

 private:
  struct record {
    clock::time_point last_seen;
    std::uint64_t jobs_run = 0;  ///< It may run many jobs between two readings of the clock.
    clock::duration held{};
  };

  void report_stall(worker& stuck) const;

  scheduler& scheduler_;
  clock::duration threshold_;
  std::vector<record> records_;
};

}  // namespace ringlet::detail
