#pragma once

#include <ringlet/detail/intrusive_list.hpp>
#include <ringlet/detail/spin_lock.hpp>

#include "scheduler/parker.hpp"

#include <atomic>

namespace ringlet::detail {

/// Decides which one worker may wait on a ring and collect from it. The others that have nothing to
/// do queue up as followers, and get the lead in that order.
///
/// Nobody leads while running a task, so a stuck task never holds a ring. The lead is vacant while
/// a follower waits only after `vacate`, until that worker fills the vacancy or leads again, as it
/// does at the end of its batch.
class leadership {
 public:
  bool try_lead(parker& self) noexcept {
    if (!is_vacant()) return false;
    const spin_guard guard(lock_);
    return take_if_vacant(self);
  }

  /// False: `self` is now a follower, is woken when its turn comes, and must call `stop_following`.
  bool lead_or_follow(parker& self) noexcept {
    const spin_guard guard(lock_);
    if (take_if_vacant(self)) return true;
    followers_.push_back(self);
    return false;
  }

  /// True if `self` has been given the lead.
  bool stop_following(parker& self) noexcept {
    const spin_guard guard(lock_);
    if (!self.is_linked()) return true;
    followers_.remove(self);
    return false;
  }

  /// For the leader: wakes the next one, if there is a follower.
  void hand_over() noexcept {
    lock_.lock();
    promote_follower_and_unlock();
  }

  /// For the leader: lets go, but wakes nobody yet.
  void vacate() noexcept {
    const spin_guard guard(lock_);
    leader_.store(nullptr, std::memory_order_relaxed);
  }

  void fill_vacancy() noexcept {
    lock_.lock();
    if (is_vacant()) {
      promote_follower_and_unlock();
    } else {
      lock_.unlock();
    }
  }

  bool is_vacant() const noexcept { return leader_.load(std::memory_order_relaxed) == nullptr; }

 private:
  bool take_if_vacant(parker& self) noexcept {
    if (!is_vacant()) return false;
    leader_.store(&self, std::memory_order_relaxed);
    return true;
  }

  void promote_follower_and_unlock() noexcept {
    parker* next = followers_.pop_front();
    leader_.store(next, std::memory_order_relaxed);
    lock_.unlock();
    if (next) next->wake();
  }

  spin_lock lock_;
  std::atomic<parker*> leader_{nullptr};  ///< Written under the lock.
  intrusive_list<parker> followers_;
};

}  // namespace ringlet::detail
