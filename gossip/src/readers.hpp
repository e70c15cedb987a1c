// What waits for the application's readers. Whoever feeds a kind of `reader` instantiates it.
#pragma once

#include <ringlet/error.hpp>
#include <ringlet/event.hpp>
#include <ringlet/gossip/error.hpp>
#include <ringlet/gossip/reader.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace ringlet::gossip {
namespace detail {

template <class Item>
class reader_queue;

/// A node's readers by topic, who keep it alive. A `ringlet::broadcast` would not do: it counts
/// items, and keeps them after they are read, while these may have megabytes. Any thread may use
/// it.
template <class Item>
class reader_set {
 public:
  /// Each reader may fall behind by `capacity`, which no one item outweighs.
  explicit reader_set(std::size_t capacity) noexcept : capacity_(capacity) {}

  bool is_empty() {
    const std::scoped_lock guard(mutex_);
    return queues_.empty();
  }

  void deliver(std::string_view topic, const std::shared_ptr<const Item>& item,
               std::size_t weight) {
    const std::scoped_lock guard(mutex_);
    for (auto [each, end] = queues_.equal_range(topic); each != end; ++each)
      each->second->push(item, weight);
  }

  /// Tells all, since nobody knows the topic of an item that did not come.
  void note_loss(std::uint64_t count) {
    const std::scoped_lock guard(mutex_);
    for (const auto& [topic, queue] : queues_) queue->note_loss(count);
  }

  /// What the readers hold can still be taken.
  void close() noexcept {
    const std::scoped_lock guard(mutex_);
    is_closed_ = true;
    for (const auto& [topic, queue] : queues_) queue->end_with(gossip_errc::stopped);
  }

 private:
  friend class reader_queue<Item>;

  const std::size_t capacity_;
  std::mutex mutex_;  ///< Guards the queues too.
  std::multimap<std::string, reader_queue<Item>*, std::less<>> queues_;
  bool is_closed_ = false;
};

/// What one reader has yet to read.
template <class Item>
class reader_queue {
 public:
  /// With a `refusal`, that is all that the reader ever gets.
  reader_queue(std::shared_ptr<reader_set<Item>> owner, std::string topic,
               std::error_code refusal = {})
      : owner_(std::move(owner)) {
    const std::scoped_lock guard(owner_->mutex_);
    place_ = owner_->queues_.emplace(std::move(topic), this);
    if (refusal) end_with(refusal);
    if (owner_->is_closed_) end_with(gossip_errc::stopped);
  }

  reader_queue(const reader_queue&) = delete;
  reader_queue& operator=(const reader_queue&) = delete;

  ~reader_queue() {
    const std::scoped_lock guard(owner_->mutex_);
    owner_->queues_.erase(place_);
  }

  /// Cancelling it consumes nothing.
  static task<result<Item>> receive(std::shared_ptr<reader_queue> self) {
    for (;;) {
      // Waiting first lets a reader that always has news be cancelled, and others have their turn.
      co_await self->has_news_.wait();
      result<Item> next = self->try_receive();
      if (next.error() != errc::channel_empty) co_return next;
    }
  }

  result<Item> try_receive() {
    std::unique_lock held(owner_->mutex_);
    if (unread_.empty()) {
      if (end_) return end_;
      has_news_.reset();
      return errc::channel_empty;
    }
    const std::shared_ptr<const Item> next = pop();
    held.unlock();
    if (!next) return errc::lagged;
    return *next;
  }

  std::uint64_t missed() const noexcept {
    const std::scoped_lock guard(owner_->mutex_);
    return missed_;
  }

 private:
  friend class reader_set<Item>;

  struct entry {
    std::shared_ptr<const Item> item;  ///< Null where some were lost.
    std::size_t weight;
  };

  // These need the owner's lock.

  void push(const std::shared_ptr<const Item>& item, std::size_t weight) {
    if (end_) return;
    if (unread_.empty()) has_news_.set();
    unread_.push_back({item, weight});
    weight_ += weight;
    if (weight_ <= owner_->capacity_) return;
    while (weight_ > owner_->capacity_) missed_ += pop() ? 1 : 0;
    if (unread_.front().item) unread_.emplace_front();
  }

  void note_loss(std::uint64_t count) {
    if (end_) return;
    missed_ += count;
    if (unread_.empty() || unread_.back().item) unread_.emplace_back();
    has_news_.set();
  }

  void end_with(std::error_code reason) noexcept {
    if (!end_) end_ = reason;
    has_news_.set();
  }

  std::shared_ptr<const Item> pop() {
    entry first = std::move(unread_.front());
    unread_.pop_front();
    weight_ -= first.weight;
    return std::move(first.item);
  }

  std::shared_ptr<reader_set<Item>> owner_;
  decltype(reader_set<Item>::queues_)::iterator place_;
  std::deque<entry> unread_;
  std::size_t weight_ = 0;
  std::uint64_t missed_ = 0;
  std::error_code end_;
  event has_news_;
};

/// The queue of a reader that the application calls.
template <class Item>
std::shared_ptr<reader_queue<Item>> checked(std::shared_ptr<reader_queue<Item>> queue) noexcept {
  if (!queue)
    ringlet::detail::misuse(
        "a gossip reader is empty or was moved: use one from subscribe or watch_state");
  return queue;
}

}  // namespace detail

template <class Item>
task<result<Item>> reader<Item>::receive() {
  return detail::reader_queue<Item>::receive(checked(queue_));
}

template <class Item>
result<Item> reader<Item>::try_receive() {
  return checked(queue_)->try_receive();
}

template <class Item>
std::uint64_t reader<Item>::missed() const noexcept {
  return queue_ ? queue_->missed() : 0;
}

}  // namespace ringlet::gossip
