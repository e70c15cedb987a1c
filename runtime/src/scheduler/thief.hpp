#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/promise.hpp>

#include "scheduler/job_queue.hpp"

namespace ringlet::detail {

/// The part of a worker that takes work from the others, and that learns when to leave them alone:
/// moving a task costs microseconds, and separates it from the tasks that it talks to.
class thief {
 public:
  /// Work that takes less than this was cheaper to leave.
  static constexpr clock::duration worthwhile = std::chrono::nanoseconds(400);

  struct loot {
    bool empty() const noexcept { return woken.empty() && paused.empty() && !child.task; }

    job_list woken{};
    job_list paused{};
    fork_deque::stolen child{};
  };

  explicit thief(worker& self) noexcept : self_(self) {}

  bool sees_work() const noexcept;

  /// Takes from one colleague whatever is worth moving.
  loot steal() noexcept;

  /// Takes the queues of a colleague who is stuck, and one of its forked children.
  loot take_all(worker& stuck) noexcept;

  /// Before this time it does not steal, and does not want to be woken for that.
  clock::time_point rests_until() const noexcept { return rests_until_; }

  void came_in_vain(clock::time_point now) noexcept;
  void judge(const loot& taken, clock::time_point began, clock::time_point ended) noexcept;

 private:
  static bool is_backed_up(const worker& victim) noexcept;
  static fork_deque::stolen steal_child(worker& victim) noexcept;

  worker& self_;
  unsigned last_victim_ = 0;
  clock::duration rest_{};
  clock::time_point rests_until_;
};

}  // namespace ringlet::detail
