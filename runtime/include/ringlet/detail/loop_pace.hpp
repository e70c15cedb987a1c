#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/stride.hpp>
#include <ringlet/detail/thread_state.hpp>

#include <algorithm>
#include <cstddef>

namespace ringlet::detail {

/// Chooses the grain of one piece of a parallel loop as it goes. The piece runs in blocks, and
/// splits between two only when there is a reason: its worker has nothing that a thief could take,
/// or the time slice is over. Forking is also where it pauses and notices a cancellation.
class loop_pace {
 public:
  /// On a worker, when the piece starts. `iterations` counts the whole loop.
  explicit loop_pace(std::size_t iterations) noexcept;

  /// How many of the iterations that are left to run next, or zero to split them instead.
  std::size_t next_block(std::size_t left) noexcept {
    const bool must_pause = until_look_ == 0 && look_at_clock();
    const std::size_t block = std::min({left, until_look_, largest_block_});
    const bool others_may_want_some = shared_ && left > block && this_thread.forks.looks_empty();
    if (left > 1 && (must_pause || others_may_want_some)) {
      this_thread.forks.end_allowance();  // So that the fork asks the scheduler.
      return 0;
    }
    until_look_ -= block;
    return block;
  }

 private:
  /// True if the slice is over.
  bool look_at_clock() noexcept;

  bool shared_;
  std::size_t largest_block_;
  stride between_looks_{8192};
  std::size_t until_look_ = 1;
  clock::time_point last_look_;
};

}  // namespace ringlet::detail
