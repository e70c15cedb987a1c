#pragma once

#include <ringlet/detail/item_log.hpp>

#include <utility>

namespace ringlet {

/// Follows the latest value of something, such as a configuration, and skips those in between. A
/// copy of the receiver goes on by itself. One task or thread at a time may use each.
template <class T>
class watch_receiver {
 public:
  watch_receiver() = default;
  explicit watch_receiver(detail::log_reader<T> reader) noexcept : reader_(std::move(reader)) {}

  /// A copy of the latest value, also after the channel has closed. It marks nothing as seen.
  T latest() const { return *reader_.end->newest(); }

  /// Yields a `result<T>` with the latest value as soon as there is one that this has not yielded,
  /// or `errc::channel_closed` if none can come. Cancelling it consumes nothing.
  auto changed() noexcept { return reader_.template read<detail::on_lag::skip>(); }

  /// Fails with `errc::channel_empty` where `changed` would wait.
  result<T> try_changed() { return outcome_now(changed(), errc::channel_empty); }

 private:
  detail::log_reader<T> reader_;
};

/// Replaces the value, and never waits. The channel closes when the last copy of the sender is
/// gone. Any thread may use it.
template <class T>
class watch_sender {
 public:
  watch_sender() = default;
  explicit watch_sender(detail::item_log<T>& counted) noexcept : end_(counted) {}

  void send(T value) const { static_cast<void>(end_->append(std::move(value))); }

  /// A receiver to which the present value is no change.
  watch_receiver<T> subscribe() const noexcept {
    return watch_receiver<T>(detail::log_reader<T>::at_end(*end_));
  }

 private:
  detail::channel_end<detail::item_log<T>, detail::side::sending> end_;
};

/// Makes a channel that holds one value: `initial` at first, which counts as no change.
template <class T>
std::pair<watch_sender<T>, watch_receiver<T>> make_watch(T initial) {
  auto shared = std::make_unique<detail::item_log<T>>(1);
  static_cast<void>(shared->append(std::move(initial)));
  detail::item_log<T>& counted = *shared.release();
  return {watch_sender<T>(counted), watch_receiver<T>(detail::log_reader<T>::first(counted))};
}

}  // namespace ringlet
