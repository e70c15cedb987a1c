#pragma once

#include <ringlet/clock.hpp>

#include <algorithm>
#include <atomic>

namespace ringlet::detail {

/// A stopwatch that one thread starts and stops in turn, with times that it has at hand, and that
/// any thread reads, also while it runs.
class busy_meter {
 public:
  void start(clock::time_point now) noexcept { store(stored() - now.time_since_epoch(), true); }
  void stop(clock::time_point now) noexcept { store(stored() + now.time_since_epoch(), false); }

  /// Never less than before, although the owner may yet stop it at a time earlier than `now`: a
  /// counter that falls is taken for a restart of the process.
  clock::duration read(clock::time_point now) const noexcept {
    const clock::rep state = state_.load(relaxed);
    const clock::rep total = (state >> 1) + (state & 1 ? now.time_since_epoch().count() : 0);
    clock::rep told = highest_told_.load(relaxed);
    while (told < total && !highest_told_.compare_exchange_weak(told, total, relaxed)) {
    }
    return clock::duration(std::max(told, total));
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  clock::duration stored() const noexcept { return clock::duration(state_.load(relaxed) >> 1); }
  void store(clock::duration time, bool running) noexcept {
    state_.store((time.count() * 2) + (running ? 1 : 0), relaxed);
  }

  /// The total, less the time of the start while it runs. The lowest bit says whether it does.
  std::atomic<clock::rep> state_{0};
  mutable std::atomic<clock::rep> highest_told_{0};
};

}  // namespace ringlet::detail
