#pragma once

#include <ringlet/clock.hpp>

#include <algorithm>
#include <cstddef>

namespace ringlet::detail {

/// Decides whether a leader spins before it sleeps. That pays while one conversation goes back and
/// forth, where waking up is half of the round trip. With sparse traffic it only burns the core,
/// and with many conversations it breaks up the batches that make them cheap.
class spin_policy {
 public:
  static constexpr clock::duration longest_spin = std::chrono::microseconds(50);

  bool should_spin() const noexcept { return short_waits_ >= enough; }

  void waited(clock::duration length) noexcept {
    // A sleep includes the time to wake up, which a spin would have saved.
    const bool was_short = length < longest_spin;
    short_waits_ = was_short ? std::min(short_waits_ + 1, 2 * enough) : short_waits_ / 2;
  }

  void collected(std::size_t completions) noexcept {
    if (completions > small_batch) short_waits_ = 0;
  }

 private:
  static constexpr int enough = 8;
  static constexpr std::size_t small_batch = 4;

  int short_waits_ = 0;
};

}  // namespace ringlet::detail
