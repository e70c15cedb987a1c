#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/options.hpp>

#include <atomic>
#include <cstdint>

namespace ringlet::detail {

/// Decides when a leader, which lets go of the ring before it handles a batch, wakes the next one.
///
/// The kernel works on one ring with one thread at a time. So while handlers are quick, a second
/// thread has nothing to do but wait for the first, and waking it costs more than the batch.
class rotation_policy {
 public:
  enum class wake : std::uint8_t { now, after_batch, nobody };

  /// The lead passes on after so many batches even if that gains nothing, to spread the work.
  static constexpr unsigned longest_term = 256;

  explicit rotation_policy(hand_over rule) noexcept : rule_(rule) {}

  /// For the leader, at the end of its wait.
  wake choose(bool has_batch, clock::time_point now) noexcept {
    if (rule_ == hand_over::before_handling) return wake::now;
    if (rule_ == hand_over::after_handling) return has_batch ? wake::after_batch : wake::now;
    if (now >= slow_until_.load(std::memory_order_relaxed) && ++term_ < longest_term)
      return wake::nobody;
    term_ = 0;
    return wake::now;
  }

  /// For any worker of the ring.
  void handled(std::uint64_t jobs, clock::time_point began, clock::time_point ended) noexcept {
    const clock::duration took = ended - began;
    if (took > wake_up_time && took > static_cast<clock::rep>(jobs) * slow_job) [[unlikely]]
      slow_until_.store(ended + (memory * took), std::memory_order_relaxed);
  }

 private:
  static constexpr clock::duration wake_up_time = std::chrono::microseconds(30);

  /// About what the kernel needs for a message.
  static constexpr clock::duration slow_job = std::chrono::microseconds(2);

  /// A slow batch counts for this many times its length, so one that was only preempted is soon
  /// forgotten.
  static constexpr clock::rep memory = 8;

  const hand_over rule_;
  unsigned term_ = 0;  ///< The leader's.
  std::atomic<clock::time_point> slow_until_{};
};

}  // namespace ringlet::detail
