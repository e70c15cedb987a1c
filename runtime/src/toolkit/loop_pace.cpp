#include <ringlet/detail/loop_pace.hpp>

#include "scheduler/scheduler.hpp"

namespace ringlet::detail {
namespace {

/// A block cannot be split, and may turn out to hold all of the work.
constexpr std::size_t blocks_per_worker = 8192;

/// Below this, vectorised loops spend their time starting and stopping.
constexpr std::size_t efficient_block = 64;

}  // namespace

loop_pace::loop_pace(std::size_t iterations) noexcept : last_look_(this_thread.self->last_seen()) {
  const std::size_t workers = this_thread.self->owner().size();
  shared_ = workers > 1;
  const std::size_t smallest =
      std::clamp<std::size_t>(iterations / (64 * workers), 1, efficient_block);
  largest_block_ =
      shared_ ? std::max(iterations / (blocks_per_worker * workers), smallest) : iterations;
}

bool loop_pace::look_at_clock() noexcept {
  const clock::time_point now = this_thread.self->read_clock();
  between_looks_.adapt(between_looks_.steps(), now - std::exchange(last_look_, now));
  until_look_ = between_looks_.steps();
  return this_thread.self->turn_is_over();
}

}  // namespace ringlet::detail
