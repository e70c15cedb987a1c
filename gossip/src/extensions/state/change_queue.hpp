#pragma once

#include <ringlet/error.hpp>
#include <ringlet/event.hpp>
#include <ringlet/gossip/state.hpp>

#include <cstddef>
#include <deque>
#include <mutex>
#include <utility>

namespace ringlet::gossip::detail {

/// What one reader has yet to read. A broadcast would not do: it counts items, and keeps them after
/// they are read, while values may have megabytes. Any thread may use it.
class change_queue {
 public:
  void push(state_entry change) {
    const std::scoped_lock guard(mutex_);
    if (weight_ + weight_of(change) > state_limits::unread_changes) {
      unread_.clear();
      weight_ = 0;
      has_lagged_ = true;
    }
    weight_ += weight_of(change);
    unread_.push_back(std::move(change));
    has_news_.set();
  }

  void close() noexcept {
    const std::scoped_lock guard(mutex_);
    is_closed_ = true;
    has_news_.set();
  }

  result<state_entry> try_take() {
    const std::scoped_lock guard(mutex_);
    if (std::exchange(has_lagged_, false)) return errc::lagged;
    if (unread_.empty()) {
      if (is_closed_) return errc::channel_closed;
      has_news_.reset();
      return errc::channel_empty;
    }
    state_entry oldest = std::move(unread_.front());
    unread_.pop_front();
    weight_ -= weight_of(oldest);
    return oldest;
  }

  /// Waits until `try_take` is worth a call. Cancelling it unwinds the task at once.
  auto wait() const noexcept { return has_news_.wait(); }

 private:
  static std::size_t weight_of(const state_entry& each) noexcept {
    return each.owner.size() + each.key.size() + (each.value ? each.value->size() : 0) +
           state_limits::key_overhead;
  }

  std::mutex mutex_;
  std::deque<state_entry> unread_;
  std::size_t weight_ = 0;
  bool has_lagged_ = false;
  bool is_closed_ = false;
  event has_news_;
};

}  // namespace ringlet::gossip::detail
