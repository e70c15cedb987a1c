#pragma once

#include <ringlet/detail/item_queue.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace ringlet {

/// The sending end of a channel. Copy it for each producer: the channel closes when the last copy
/// is gone. Any thread may use it.
///
/// An item is moved from only when the channel takes it. After an error, a timeout, a cancellation
/// or a lost `select`, the caller still has it. So the send of an rvalue compiles only if it is
/// awaited in the expression that makes it, directly or through combinators.
template <class T>
class sender {
  /// Where a copy is as good as the original, the send need not refer to it.
  static constexpr bool copies = std::is_trivially_copyable_v<T> && std::copy_constructible<T>;

 public:
  sender() = default;
  explicit sender(detail::item_queue<T>& counted) noexcept : end_(counted) {}

  /// Waits for room. Yields a `result<>`, with `errc::channel_closed` if the channel is or gets
  /// closed. Cancelling it sends nothing.
  auto send(T&& item RINGLET_BORROWED) const noexcept
    requires(!copies)
  {
    return detail::borrowed<detail::queued<detail::send_request<T, T&&>>>(*end_, std::move(item));
  }
  auto send(const T& item) const
    requires std::copy_constructible<T>
  {
    return detail::queued<detail::send_request<T, T>>(*end_, item);
  }

  /// Fails with `errc::channel_full` where `send` would wait.
  result<> try_send(T&& item) const noexcept {
    return outcome_now(send(std::move(item)), errc::channel_full);
  }
  result<> try_send(const T& item) const
    requires std::copy_constructible<T>
  {
    return outcome_now(send(item), errc::channel_full);
  }

  /// Fails every send that waits or comes later. The items inside can still be received.
  void close() const noexcept { end_->close(); }
  bool is_closed() const noexcept { return end_->is_closed(); }

 private:
  detail::channel_end<detail::item_queue<T>, detail::side::sending> end_;
};

/// The receiving end of a channel. Copy it for each consumer: every item goes to one of them. When
/// the last copy is gone the channel closes and destroys what is left, so to lose nothing, call
/// `close` and receive to the end first. Any thread may use it.
template <class T>
class receiver {
 public:
  receiver() = default;
  explicit receiver(detail::item_queue<T>& counted) noexcept : end_(counted) {}

  /// Yields a `result<T>` with the oldest item, or `errc::channel_closed` once the channel is
  /// closed and empty. Cancelling it consumes nothing.
  auto receive() const noexcept { return detail::queued<detail::receive_request<T>>(*end_); }

  /// Fails with `errc::channel_empty` where `receive` would wait.
  result<T> try_receive() const noexcept { return outcome_now(receive(), errc::channel_empty); }

  /// Fails every send that waits or comes later. The items inside can still be received.
  void close() const noexcept { end_->close(); }
  bool is_closed() const noexcept { return end_->is_closed(); }

  /// The items inside.
  std::size_t size() const noexcept {
    const detail::waiter_list::guard held(*end_);
    return end_->items.size();
  }

 private:
  detail::channel_end<detail::item_queue<T>, detail::side::receiving> end_;
};

/// Makes a queue between tasks, or threads, that holds up to `capacity` items and then makes its
/// senders wait. Throws `std::invalid_argument` unless that is from 1 to 2^32.
template <class T>
std::pair<sender<T>, receiver<T>> make_channel(std::size_t capacity) {
  auto* shared = new detail::item_queue<T>(detail::checked_capacity(capacity));
  return {sender<T>(*shared), receiver<T>(*shared)};
}

}  // namespace ringlet
