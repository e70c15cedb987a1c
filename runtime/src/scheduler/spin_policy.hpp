#pragma once

#include <ringlet/clock.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace ringlet::detail {

/// Decides whether a leader spins before it sleeps. That pays while a few conversations go back and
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

  /// News came from a peer. `mark` is kept with its socket: zero says that no conversation is on.
  void heard_from(std::uint32_t& mark) noexcept {
    ++messages_;
    if (mark == 0 || messages_ - mark > few_conversations) met_stranger();
    mark = messages_;
  }

  void met_stranger() noexcept { short_waits_ = 0; }

  /// The next news will come from another thread of this process, which may need this very core.
  void expect_thread() noexcept { expects_thread_ = true; }
  bool take_expects_thread() noexcept { return std::exchange(expects_thread_, false); }

 private:
  static constexpr int enough = 8;
  static constexpr std::uint32_t few_conversations = 4;

  bool expects_thread_ = false;
  int short_waits_ = 0;
  std::uint32_t messages_ = 0;
};

}  // namespace ringlet::detail
