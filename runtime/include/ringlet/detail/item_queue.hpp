// The state and the requests behind `channel.hpp` and `oneshot.hpp`.
#pragma once

#include <ringlet/detail/channel_end.hpp>
#include <ringlet/detail/item_ring.hpp>
#include <ringlet/error.hpp>
#include <ringlet/result.hpp>

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

namespace ringlet::detail {

/// Senders wait only while it is full and receivers only while it is empty, so they never wait at
/// the same time, and one list serves both.
template <class T>
struct item_queue : channel_base {
  static_assert(std::is_nothrow_move_constructible_v<T>,
                "an item whose move can throw could be lost: send it in a std::unique_ptr");

  explicit item_queue(std::size_t capacity) : items(capacity) {}

  /// Items that nobody can receive any more may hold what others wait for, such as a reply's
  /// sender.
  void on_deserted(side which) noexcept;

  item_ring<T> items;
};

template <class T>
struct receive_request {
  using state = item_queue<T>;
  using handle = channel_end<state, side::receiving>;
  static constexpr const char* purpose = "an item from a channel";

  bool is_possible(const state& from, bool /*first_in_line*/) const noexcept {
    if (!from.items.empty()) [[likely]]
      return true;
    return from.closed();
  }

  void perform(state& from) noexcept {
    if (from.items.empty()) return;
    item.emplace(std::move(from.items.front()));
    from.items.drop_front();
  }

  result<T> outcome(state& /*unused*/) noexcept {
    if (!item) return errc::channel_closed;
    return {std::in_place, std::move(*item)};
  }

  std::optional<T> item;
};

/// `Item` is `T` for a copy that it owns, and `T&&` for the caller's.
template <class T, class Item>
struct send_request {
  using state = item_queue<T>;
  using handle = channel_end<state, side::sending>;
  static constexpr const char* purpose = "room in a channel";

  bool is_possible(const state& to, bool /*first_in_line*/) const noexcept {
    if (!to.items.full()) [[likely]]
      return true;
    return to.closed();
  }

  void perform(state& to) noexcept {
    if (to.closed()) [[unlikely]] {
      refused = true;
    } else {
      to.items.push(std::move(item));
    }
  }

  result<> outcome(state& /*unused*/) const noexcept {
    if (refused) return errc::channel_closed;
    return {};
  }

  Item item;
  bool refused = false;
};

template <class T>
void item_queue<T>::on_deserted(side which) noexcept {
  close();
  if (which == side::sending || std::is_trivially_destructible_v<T>) return;
  for (;;) {
    receive_request<T> dropped;  // Its destructor runs outside the lock.
    const guard held(*this);
    if (items.empty()) return;
    dropped.perform(*this);
  }
}

}  // namespace ringlet::detail
