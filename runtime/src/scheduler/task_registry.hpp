#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/biased_lock.hpp>
#include <ringlet/detail/root.hpp>
#include <ringlet/detail/spin_lock.hpp>

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace ringlet::detail {

/// Counts the tasks that a shutdown waits for.
class straggler_count {
 public:
  void add(std::ptrdiff_t change) noexcept;

  /// Returns how many are left. Every registry must have been closed.
  std::size_t wait_for_none(clock::duration limit) noexcept;

 private:
  std::mutex mutex_;
  std::condition_variable none_left_;
  std::ptrdiff_t count_ = 0;
};

/// One worker's share of the spawned tasks, so that a shutdown can find them. A task is counted
/// where it is spawned and listed where it starts, so a task that is stolen in between disturbs no
/// other worker's registry. Any thread may call any function.
class task_registry {
 public:
  void expect_task() noexcept;
  bool expect_task_unless_closed() noexcept;  ///< For threads that are not workers.

  /// After `close`, the task is cancelled at once.
  void add(root& task) noexcept;
  void remove(root& task) noexcept;

  /// Under the lock, so that none of them ends meanwhile.
  template <class Visit>
  void for_each(Visit visit) {
    const biased_guard guard(lock_);
    tasks_.for_each(visit);
  }

  /// Cancels every task, and from now on counts them in `stragglers`.
  void close(straggler_count& stragglers) noexcept;

 private:
  biased_lock lock_;
  intrusive_list<root> tasks_;
  std::ptrdiff_t balance_ = 0;  ///< Expected less removed. Only the sum over all workers counts.
  straggler_count* stragglers_ = nullptr;

  // Other threads count apart, so as not to contend with the worker.
  alignas(64) spin_lock foreign_lock_;
  std::ptrdiff_t foreign_count_ = 0;
  bool is_closed_ = false;
};

}  // namespace ringlet::detail
