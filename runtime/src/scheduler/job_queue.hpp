#pragma once

#include <ringlet/detail/biased_lock.hpp>
#include <ringlet/detail/job.hpp>

#include <atomic>
#include <cstddef>

namespace ringlet::detail {

/// A queue that any thread may add to and take from. It cannot overflow.
class job_queue {
 public:
  void push(job& added) noexcept {
    const biased_guard guard(lock_);
    jobs_.push(added);
    publish_size();
  }

  void append(const job_list& more) noexcept {
    if (more.empty()) return;
    const biased_guard guard(lock_);
    jobs_.append(more);
    publish_size();
  }

  job_list take(std::size_t most) noexcept {
    if (size_hint() == 0) return {};
    const biased_guard guard(lock_);
    const job_list taken = jobs_.take(most);
    publish_size();
    return taken;
  }

  job* pop() noexcept {
    if (size_hint() == 0) return nullptr;
    const biased_guard guard(lock_);
    job* next = jobs_.pop_fairly();
    publish_size();
    return next;
  }

  priority top_rank() noexcept {
    const biased_guard guard(lock_);
    return jobs_.top_rank();
  }

  /// Under the lock, so that none of them runs meanwhile.
  template <class Visit>
  void for_each(Visit visit) {
    const biased_guard guard(lock_);
    jobs_.for_each(visit);
  }

  /// Takes the lock, so it is ordered against every `push`.
  bool empty() noexcept {
    const biased_guard guard(lock_);
    return jobs_.empty();
  }

  std::size_t size_hint() const noexcept { return size_.load(std::memory_order_relaxed); }

 private:
  void publish_size() noexcept { size_.store(jobs_.size(), std::memory_order_relaxed); }

  biased_lock lock_;
  std::atomic<std::size_t> size_{0};
  job_list jobs_;
};

}  // namespace ringlet::detail
