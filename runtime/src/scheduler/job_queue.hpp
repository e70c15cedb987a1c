#pragma once

#include <ringlet/detail/spin_lock.hpp>
#include <ringlet/detail/strand.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace ringlet::detail {

/// Jobs in order, linked through themselves, that one thread holds.
struct job_list {
  void push(job& added) noexcept { append({&added, &added, 1}); }

  void append(const job_list& more) noexcept {
    if (more.size == 0) return;
    (size == 0 ? first : last->next_job) = more.first;
    last = more.last;
    size += more.size;
  }

  /// Splits off the first `count` jobs, or all if there are fewer.
  job_list take(std::size_t count) noexcept {
    job_list taken = *this;
    if (count >= size) {
      size = 0;
      return taken;
    }
    for (std::size_t i = 0; i < count; ++i) {
      taken.last = first;
      first = first->next_job;
    }
    taken.size = count;
    size -= count;
    return taken;
  }

  job* first = nullptr;
  job* last = nullptr;
  std::size_t size = 0;
};

/// A first-in, first-out queue that any thread may add to and take from. It cannot overflow.
class job_queue {
 public:
  void push(job& added) noexcept { append({&added, &added, 1}); }

  void append(const job_list& more) noexcept {
    const spin_guard guard(lock_);
    jobs_.append(more);
    size_.store(jobs_.size, std::memory_order_relaxed);
  }

  job_list take(std::size_t count) noexcept {
    const spin_guard guard(lock_);
    const job_list taken = jobs_.take(count);
    size_.store(jobs_.size, std::memory_order_relaxed);
    return taken;
  }

  job* pop() noexcept {
    if (size_hint() == 0) return nullptr;
    const job_list taken = take(1);
    return taken.size ? taken.first : nullptr;
  }

  /// Takes the lock, so it is ordered against every `push`.
  bool empty() noexcept {
    const spin_guard guard(lock_);
    return jobs_.size == 0;
  }

  std::size_t size_hint() const noexcept { return size_.load(std::memory_order_relaxed); }

 private:
  spin_lock lock_;
  job_list jobs_;
  std::atomic<std::size_t> size_{0};
};

}  // namespace ringlet::detail
