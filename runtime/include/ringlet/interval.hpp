#pragma once

#include <ringlet/sleep.hpp>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

namespace ringlet {

/// Ticks at whole periods from its start, however long the work between ticks takes. One task at a
/// time may use it.
class interval {
 public:
  class [[nodiscard("co_await it")]] tick : public detail::sleep_operation {
   public:
    explicit tick(interval& of) noexcept : sleep_operation(of.due_), of_(&of) {}
    std::uint64_t await_resume() const noexcept { return of_->catch_up(); }

   private:
    interval* of_;
  };

  /// The first tick is one period from now. Throws `std::invalid_argument` if that is zero.
  explicit interval(delay period) : interval(period.from_now(), period) {}

  interval(clock::time_point first, delay period)
      : due_(std::max(first, clock::time_point())), period_(period.length()) {
    if (period_.count() == 0) throw std::invalid_argument("an interval's period must be positive");
  }

  /// Waits for the next tick, and yields how many have come since the last call: more than one if
  /// the task is late. They never come in a burst. Cancelling it leaves the tick for the next call.
  tick next() noexcept { return tick(*this); }

 private:
  std::uint64_t catch_up() noexcept {
    const clock::rep missed = (clock::now() - due_) / period_;
    due_ += missed * period_;
    due_ += std::min(period_, clock::time_point::max() - due_);
    return missed + 1;
  }

  clock::time_point due_;
  clock::duration period_;
};

}  // namespace ringlet
