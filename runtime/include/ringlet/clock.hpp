#pragma once

#include <ringlet/detail/compiler.hpp>

#include <chrono>

namespace ringlet {

/// The runtime's monotonic time. Its time points are those of `std::chrono::steady_clock`.
struct clock {
  using duration = std::chrono::steady_clock::duration;
  using time_point = std::chrono::steady_clock::time_point;
  using rep = duration::rep;
  using period = duration::period;
  static constexpr bool is_steady = true;

  static time_point now() noexcept;

  /// The calendar's time, as `std::chrono::system_clock` tells it, but simulated in a simulation.
  static std::chrono::system_clock::time_point wall_time() noexcept;
};

/// A parameter that takes any `std::chrono::duration`. Negative lengths count as zero, and those
/// beyond 146 years, such as `hours::max()`, as forever.
class delay {
 public:
  template <class Rep, class Period>
  constexpr delay(std::chrono::duration<Rep, Period> length) noexcept {
    const std::chrono::duration<double> roughly = length;
    if (roughly >= longest) {
      length_ = clock::duration::max();
    } else if (roughly.count() > 0) {
      length_ = std::chrono::ceil<clock::duration>(length);
    }
  }

  static constexpr delay forever() noexcept { return clock::duration::max(); }

  constexpr clock::duration length() const noexcept { return length_; }

  clock::time_point from_now() const noexcept {
    return length_ == clock::duration::max() ? clock::time_point::max() : clock::now() + length_;
  }

 private:
  static constexpr std::chrono::duration<double> longest = clock::duration::max() / 2;

  clock::duration length_{};
};

}  // namespace ringlet
