#pragma once

#include <ringlet/detail/item_log.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ringlet {

/// Gets a copy of every item of a broadcast. A copy of the receiver goes on from the same place, by
/// itself. One task or thread at a time may use each.
template <class T>
class broadcast_receiver {
 public:
  broadcast_receiver() = default;
  explicit broadcast_receiver(detail::log_reader<T> reader) noexcept : reader_(std::move(reader)) {}

  /// Yields a `result<T>` with the next item, or `errc::channel_closed` after the last. If items
  /// were overwritten before their turn, it fails once with `errc::lagged`, and then goes on with
  /// the oldest that is left. Cancelling it consumes nothing.
  auto receive() noexcept { return reader_.template read<detail::on_lag::fail>(); }

  /// Fails with `errc::channel_empty` where `receive` would wait.
  result<T> try_receive() { return outcome_now(receive(), errc::channel_empty); }

  /// How many items it has lost by lagging, in all.
  std::uint64_t missed() const noexcept { return reader_.cursor.missed; }

 private:
  detail::log_reader<T> reader_;
};

/// Sends each item to every receiver, and never waits: a receiver that falls behind harms only
/// itself. The channel closes when the last copy of the sender is gone. Any thread may use it.
template <class T>
class broadcast_sender {
 public:
  broadcast_sender() = default;
  explicit broadcast_sender(detail::item_log<T>& counted) noexcept : end_(counted) {}

  /// Fails only after `close`. It needs no receiver.
  result<> send(T item) const { return end_->append(std::move(item)); }

  /// A receiver for the items that are sent from now on.
  broadcast_receiver<T> subscribe() const noexcept {
    return broadcast_receiver<T>(detail::log_reader<T>::at_end(*end_));
  }

  void close() const noexcept { end_->close(); }

 private:
  detail::channel_end<detail::item_log<T>, detail::side::sending> end_;
};

/// Makes a broadcast that keeps its newest `capacity` items for the receivers that are behind.
/// Throws `std::invalid_argument` unless that is from 1 to 2^32.
template <class T>
std::pair<broadcast_sender<T>, broadcast_receiver<T>> make_broadcast(std::size_t capacity) {
  auto* shared = new detail::item_log<T>(detail::checked_capacity(capacity));
  return {broadcast_sender<T>(*shared),
          broadcast_receiver<T>(detail::log_reader<T>::first(*shared))};
}

}  // namespace ringlet
