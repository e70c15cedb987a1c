#include "scheduler/timer_wheel.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ringlet::detail {
namespace {

constexpr std::uint64_t nanoseconds_per_tick = 1024;

std::uint64_t nanoseconds(clock::time_point time) {
  return std::max<clock::rep>(time.time_since_epoch().count(), 0);
}

/// Rounds up, so that no timer fires early.
std::uint64_t due_tick(const timer& of) {
  return (nanoseconds(of.deadline) + nanoseconds_per_tick - 1) / nanoseconds_per_tick;
}

}  // namespace

timer_wheel::position timer_wheel::position_of(tick due) const noexcept {
  const auto height = static_cast<unsigned>(std::bit_width(due ^ present_) - 1) / digit_bits;
  return {height, static_cast<unsigned>((due >> (height * digit_bits)) % (1U << digit_bits))};
}

std::optional<timer_wheel::position> timer_wheel::first_occupied() const noexcept {
  for (unsigned height = 0; height < level_count; ++height)
    if (const std::uint64_t occupied = levels_[height].occupied)
      return position{height, static_cast<unsigned>(std::countr_zero(occupied))};
  return std::nullopt;
}

void timer_wheel::add(timer& added) noexcept {
  const tick due = due_tick(added);
  if (due <= present_) {
    overdue_.push_back(added);
    return;
  }
  const position at = position_of(due);
  slot& place = levels_[at.level].slots[at.digit];
  place.earliest = place.timers.empty() ? due : std::min(place.earliest, due);
  place.timers.push_back(added);
  levels_[at.level].occupied |= std::uint64_t{1} << at.digit;
}

void timer_wheel::remove(timer& removed) noexcept {
  const tick due = due_tick(removed);
  if (due <= present_) {
    overdue_.remove(removed);
    return;
  }
  const position at = position_of(due);
  intrusive_list<timer>& timers = levels_[at.level].slots[at.digit].timers;
  timers.remove(removed);
  if (timers.empty()) levels_[at.level].occupied &= ~(std::uint64_t{1} << at.digit);
}

job_list timer_wheel::expire(clock::time_point now) noexcept {
  const tick target = nanoseconds(now) / nanoseconds_per_tick;
  while (const std::optional<position> at = first_occupied()) {
    slot& place = levels_[at->level].slots[at->digit];
    const unsigned lower_bits = at->level * digit_bits;
    const tick slot_start = place.earliest >> lower_bits << lower_bits;
    if (slot_start > target) break;
    present_ = slot_start;
    levels_[at->level].occupied &= ~(std::uint64_t{1} << at->digit);
    intrusive_list<timer> reached = std::exchange(place.timers, {});
    while (timer* next = reached.pop_front()) add(*next);
  }
  present_ = std::max(present_, target);

  job_list due;
  while (timer* next = overdue_.pop_front()) due.push(*next->due);
  return due;
}

clock::time_point timer_wheel::next_deadline() const noexcept {
  if (!overdue_.empty()) return {};
  const std::optional<position> at = first_occupied();
  if (!at) return clock::time_point::max();
  const std::uint64_t due = levels_[at->level].slots[at->digit].earliest * nanoseconds_per_tick;
  return clock::time_point(clock::duration(std::min(due, nanoseconds(clock::time_point::max()))));
}

}  // namespace ringlet::detail
