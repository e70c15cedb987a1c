#pragma once

#include <ringlet/channel.hpp>

#include <concepts>
#include <utility>

namespace ringlet {

/// Sends one value, such as the reply to a request, and never waits. It may be copied, and the
/// first value wins. If all copies go without a send, the receiver gets `errc::channel_closed`.
/// Any thread may use it.
template <class T>
class oneshot_sender {
 public:
  oneshot_sender() = default;
  explicit oneshot_sender(detail::item_queue<T>& counted) noexcept : end_(counted) {}

  /// Fails with `errc::channel_closed`, and leaves `value` with the caller, if one has been sent
  /// before or the receiver is gone.
  result<> send(T&& value) const noexcept {
    const detail::waiter_list::guard held(*end_);
    if (end_->closed()) return errc::channel_closed;
    end_->items.push(std::move(value));
    end_->mark_closed();
    return {};
  }
  result<> send(const T& value) const
    requires std::copy_constructible<T>
  {
    return send(T(value));
  }

  bool is_closed() const noexcept { return end_->is_closed(); }

 private:
  detail::channel_end<detail::item_queue<T>, detail::side::sending> end_;
};

template <class T>
std::pair<oneshot_sender<T>, receiver<T>> make_oneshot() {
  auto* shared = new detail::item_queue<T>(1);
  return {oneshot_sender<T>(*shared), receiver<T>(*shared)};
}

}  // namespace ringlet
