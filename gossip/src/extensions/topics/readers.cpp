#include "extensions/topics/readers.hpp"

#include <ringlet/error.hpp>
#include <ringlet/event.hpp>
#include <ringlet/gossip/error.hpp>

#include <deque>
#include <utility>

namespace ringlet::gossip {
namespace detail {

/// The messages that wait for one reader.
class topic_queue {
 public:
  topic_queue(std::shared_ptr<topic_readers> owner, std::string topic) : owner_(std::move(owner)) {
    const std::scoped_lock guard(owner_->mutex_);
    place_ = owner_->queues_.emplace(std::move(topic), this);
  }

  topic_queue(const topic_queue&) = delete;
  topic_queue& operator=(const topic_queue&) = delete;

  ~topic_queue() {
    const std::scoped_lock guard(owner_->mutex_);
    owner_->queues_.erase(place_);
  }

  static task<result<topic_message>> receive(std::shared_ptr<topic_queue> self) {
    for (;;) {
      const result<topics::shared_content> next = self->take();
      if (!next) co_return next.error();
      if (*next) co_return topic_message{(*next)->sender, (*next)->payload};
      co_await self->changed_.wait();
    }
  }

  std::uint64_t missed() const noexcept {
    const std::scoped_lock guard(owner_->mutex_);
    return missed_;
  }

  // The owner calls the rest under its lock.

  void push(const topics::shared_content& message) {
    waiting_.push_back(message);
    cost_ += message->cost();
    if (cost_ > most_waiting) {
      while (cost_ > most_waiting) missed_ += pop() ? 1 : 0;
      if (waiting_.front()) waiting_.emplace_front();
    }
    if (waiting_.size() == 1) wake();
  }

  void note_loss(std::uint64_t count) {
    missed_ += count;
    if (waiting_.empty() || waiting_.back()) waiting_.emplace_back();
    wake();
  }

  void wake() noexcept { changed_.set(); }

 private:
  static constexpr std::size_t most_waiting = std::size_t{64} << 20;

  /// Null if there is none yet.
  result<topics::shared_content> take() {
    const std::scoped_lock guard(owner_->mutex_);
    if (!is_valid_topic(place_->first)) return gossip_errc::bad_topic;
    if (!waiting_.empty()) {
      if (topics::shared_content next = pop()) return next;
      return errc::lagged;
    }
    if (owner_->is_closed_) return gossip_errc::stopped;
    changed_.reset();
    return topics::shared_content();
  }

  topics::shared_content pop() {
    topics::shared_content first = std::move(waiting_.front());
    waiting_.pop_front();
    if (first) cost_ -= first->cost();
    return first;
  }

  std::shared_ptr<topic_readers> owner_;
  decltype(topic_readers::queues_)::iterator place_;
  std::deque<topics::shared_content> waiting_;  ///< Null where some were lost.
  std::size_t cost_ = 0;
  std::uint64_t missed_ = 0;
  event changed_;
};

void topic_readers::deliver(std::span<const topics::tree::delivery> due) {
  const std::scoped_lock guard(mutex_);
  if (is_closed_) return;
  for (const auto& [message, lost] : due) {
    if (message) {
      for (auto [each, end] = queues_.equal_range(message->topic); each != end; ++each)
        each->second->push(message);
    } else {
      // Nobody knows the topic of a message that did not come.
      for (const auto& [topic, queue] : queues_) queue->note_loss(lost);
    }
  }
}

void topic_readers::close() noexcept {
  const std::scoped_lock guard(mutex_);
  is_closed_ = true;
  for (const auto& [topic, queue] : queues_) queue->wake();
}

topic_reader topic_readers::add(std::shared_ptr<topic_readers> self, std::string topic) {
  return topic_reader(std::make_shared<topic_queue>(std::move(self), std::move(topic)));
}

}  // namespace detail

topic_reader::topic_reader(std::shared_ptr<detail::topic_queue> queue) noexcept
    : queue_(std::move(queue)) {}
topic_reader::topic_reader(topic_reader&& other) noexcept = default;
topic_reader::~topic_reader() = default;

topic_reader& topic_reader::operator=(topic_reader other) noexcept {
  queue_.swap(other.queue_);
  return *this;
}

task<result<topic_message>> topic_reader::receive() {
  if (!queue_)
    ringlet::detail::misuse(
        "a topic_reader was used after it was moved: use the object that it was moved to");
  return detail::topic_queue::receive(queue_);
}

std::uint64_t topic_reader::missed() const noexcept { return queue_ ? queue_->missed() : 0; }

}  // namespace ringlet::gossip
