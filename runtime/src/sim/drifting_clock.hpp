#pragma once

#include <ringlet/clock.hpp>

#include "sim/timeline.hpp"

#include <cmath>

namespace ringlet::detail {

/// Converts between true time and that of a clock whose rate can change.
class drifting_clock {
 public:
  clock::time_point reading_at(clock::time_point true_time) const noexcept {
    return reading_then_ + scaled(true_time - changed_at_, rate_);
  }

  /// About when it shows `reading`: rounding may make that a little early.
  clock::time_point time_of(clock::time_point reading) const noexcept {
    return changed_at_ + scaled(reading - reading_then_, 1 / rate_);
  }

  void set_rate(double rate, clock::time_point true_time) noexcept {
    reading_then_ = reading_at(true_time);
    changed_at_ = true_time;
    rate_ = rate;
  }

 private:
  static clock::duration scaled(clock::duration length, double factor) noexcept {
    if (factor == 1) return length;
    constexpr double longest = 0x1p62;
    return clock::duration(
        std::llround(std::fmin(static_cast<double>(length.count()) * factor, longest)));
  }

  clock::time_point changed_at_ = timeline::beginning;
  clock::time_point reading_then_ = timeline::beginning;
  double rate_ = 1;
};

}  // namespace ringlet::detail
