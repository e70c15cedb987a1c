#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/root.hpp>

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace ringlet::detail {

/// Counts the tasks that a shutdown waits for.
class straggler_count {
 public:
  void add(std::ptrdiff_t change) noexcept;

  /// Returns how many are left.
  std::size_t wait_for_none(clock::duration limit) noexcept;

 private:
  std::mutex mutex_;
  std::condition_variable none_left_;
  std::size_t count_ = 0;
};

/// The spawned tasks that began on one worker, so that a shutdown can find them. Any thread may
/// call any function.
class task_registry {
 public:
  /// After `close`, the task is cancelled at once.
  void add(root& task) noexcept;
  bool add_unless_closed(root& task) noexcept;
  void remove(root& task) noexcept;

  /// Cancels every task, and from now on counts them in `stragglers`.
  void close(straggler_count& stragglers) noexcept;

 private:
  spin_lock lock_;
  intrusive_list<root> tasks_;
  straggler_count* stragglers_ = nullptr;
};

}  // namespace ringlet::detail
