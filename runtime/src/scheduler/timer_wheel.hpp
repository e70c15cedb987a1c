#pragma once

#include <ringlet/detail/timer.hpp>

#include <array>
#include <cstdint>
#include <optional>

namespace ringlet::detail {

/// Timers by deadline, added and removed in constant time. It has no lock and no clock.
///
/// Time is counted in ticks of about a microsecond, written in digits of six bits. A timer sits on
/// the level of the highest digit in which its deadline differs from the present, in the slot for
/// that digit. When the present reaches a slot, its timers move down or fire.
class timer_wheel {
 public:
  void add(timer& added) noexcept;
  void remove(timer& removed) noexcept;

  /// Removes the timers whose deadline has passed, and returns their jobs, earliest first.
  job_list expire(clock::time_point now) noexcept;

  /// When to call `expire` next. It is early only if the timer that was first has been removed.
  clock::time_point next_deadline() const noexcept;

 private:
  using tick = std::uint64_t;

  static constexpr unsigned digit_bits = 6;
  static constexpr unsigned level_count = 9;

  struct slot {
    intrusive_list<timer> timers;
    tick earliest = 0;
  };
  struct level {
    std::uint64_t occupied = 0;  ///< A bit for each slot.
    std::array<slot, 1U << digit_bits> slots;
  };
  struct position {
    unsigned level;
    unsigned digit;
  };

  position position_of(tick due) const noexcept;
  std::optional<position> first_occupied() const noexcept;

  tick present_ = 0;
  intrusive_list<timer> overdue_;
  std::array<level, level_count> levels_;
};

}  // namespace ringlet::detail
