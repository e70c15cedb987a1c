#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/gossip/topics.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>

namespace ringlet::gossip::detail::topics {

/// A member has one of each message, which its links and its readers share.
struct content : topic_message {
  /// What it counts against every budget. The constant makes those bound the number too.
  std::size_t cost() const noexcept { return sender.size() + topic.size() + payload.size() + 192; }

  std::string topic;
};

using shared_content = std::shared_ptr<const content>;

/// The newest messages of one sender, with no gaps.
class history {
 public:
  struct entry {
    shared_content message;
    clock::time_point sent_at;  ///< By this member's clock, and late by the time on the wire.
    std::uint64_t cost_before;
  };

  std::uint64_t first() const noexcept { return first_; }
  std::uint64_t next() const noexcept { return first_ + held_.size(); }
  bool is_empty() const noexcept { return held_.empty(); }
  const entry& operator[](std::uint64_t number) const { return held_[number - first_]; }

  /// When the message before `first` was sent, and when the last one was.
  clock::time_point dropped_until() const noexcept { return dropped_until_; }
  clock::time_point latest() const { return is_empty() ? dropped_until_ : held_.back().sent_at; }

  /// Of those in the range that are held.
  std::uint64_t cost(std::uint64_t from, std::uint64_t to) const {
    return from < to ? cost_before(to) - cost_before(from) : 0;
  }

  void append(shared_content message, clock::time_point sent_at) {
    if (next() > 0) sent_at = std::max(sent_at, latest());
    const std::size_t added = message->cost();
    held_.push_back({std::move(message), sent_at, total_cost_});
    total_cost_ += added;
  }

  /// Returns what it cost.
  std::size_t drop_first() {
    const std::size_t freed = held_.front().message->cost();
    dropped_until_ = held_.front().sent_at;
    held_.pop_front();
    ++first_;
    return freed;
  }

  /// Drops all, and goes on at a later number.
  void restart_at(std::uint64_t number, clock::time_point dropped_until) {
    held_.clear();
    first_ = number;
    dropped_until_ = dropped_until;
  }

 private:
  std::uint64_t cost_before(std::uint64_t number) const {
    number = std::max(number, first_);
    return number < next() ? (*this)[number].cost_before : total_cost_;
  }

  std::deque<entry> held_;
  std::uint64_t first_ = 0;
  std::uint64_t total_cost_ = 0;
  clock::time_point dropped_until_;
};

}  // namespace ringlet::gossip::detail::topics
