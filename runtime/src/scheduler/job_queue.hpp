#pragma once

#include <ringlet/detail/biased_lock.hpp>
#include <ringlet/detail/job.hpp>
#include <ringlet/detail/spin_lock.hpp>

#include <atomic>
#include <cstddef>
#include <utility>

namespace ringlet::detail {

/// A queue that any thread may add to and take from. It cannot overflow.
///
/// Jobs from other threads wait in `posted_`, under a lock of its own that is taken inside `lock_`,
/// and join the rest in batches. So a busy poster seldom meets the worker.
class job_queue {
 public:
  void push(job& added) noexcept {
    const biased_guard guard(lock_);
    jobs_.push(added);
    publish_size();
  }

  void post(job& added) noexcept {
    if (added.rank() == priority::high) {
      push(added);
      return;
    }
    const spin_guard guard(posted_lock_);
    posted_.push(added);
    posted_size_.store(posted_.size(), std::memory_order_relaxed);
  }

  /// `pop` does so only when nothing else is left.
  void admit_posted() noexcept {
    if (posted_size_.load(std::memory_order_relaxed) == 0) return;
    const biased_guard guard(lock_);
    move_posted();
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
    move_posted();
    const job_list taken = jobs_.take(most);
    publish_size();
    return taken;
  }

  job* pop() noexcept {
    if (size_.load(std::memory_order_relaxed) == 0) [[unlikely]] {
      if (size_hint() == 0) return nullptr;
      admit_posted();
    }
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
    move_posted();
    jobs_.for_each(visit);
  }

  /// Takes the locks, so it is ordered against every `push` and `post`.
  bool empty() noexcept {
    const biased_guard guard(lock_);
    move_posted();
    return jobs_.empty();
  }

  std::size_t size_hint() const noexcept {
    return size_.load(std::memory_order_relaxed) + posted_size_.load(std::memory_order_relaxed);
  }

 private:
  void publish_size() noexcept { size_.store(jobs_.size(), std::memory_order_relaxed); }

  void move_posted() noexcept {
    const spin_guard guard(posted_lock_);
    jobs_.append(std::exchange(posted_, {}));
    publish_size();
    posted_size_.store(0, std::memory_order_relaxed);
  }

  biased_lock lock_;
  std::atomic<std::size_t> size_{0};
  job_list jobs_;

  alignas(64) spin_lock posted_lock_;
  std::atomic<std::size_t> posted_size_{0};
  job_list posted_;
};

}  // namespace ringlet::detail
