#pragma once

#include <ringlet/clock.hpp>

#include <algorithm>

namespace ringlet::detail {

/// How many steps to take between two readings of the clock. A reading costs as much as five forks,
/// and a step may take nanoseconds or seconds, so the count follows what the last ones took.
class stride {
 public:
  explicit stride(int longest) noexcept : longest_(longest) {}

  int steps() const noexcept { return steps_; }
  void restart() noexcept { steps_ = 1; }

  /// `taken` steps, at least one, lasted `elapsed`.
  void adapt(int taken, clock::duration elapsed) noexcept {
    if (elapsed * steps_ < aim * taken / 2) {
      steps_ = std::min(2 * steps_, longest_);
    } else if (elapsed * steps_ > aim * taken * 2) {
      steps_ = std::max(1, static_cast<int>(aim * taken / elapsed));
    }
  }

 private:
  static constexpr clock::duration aim = std::chrono::microseconds(10);

  int longest_;
  int steps_ = 1;
};

}  // namespace ringlet::detail
