// The state and the request behind `broadcast.hpp` and `watch.hpp`.
#pragma once

#include <ringlet/detail/channel_end.hpp>
#include <ringlet/detail/item_ring.hpp>
#include <ringlet/error.hpp>
#include <ringlet/result.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace ringlet::detail {

/// The newest items of a numbered series. They are shared, so that copying and destroying one,
/// which is the user's code, happens outside the lock.
template <class T>
struct item_log : channel_base {
  using item = std::shared_ptr<const T>;

  explicit item_log(std::size_t capacity) : kept(capacity) {}

  static constexpr bool sides_can_return = true;

  void on_deserted(side which) noexcept {
    if (which == side::sending) close();
  }

  result<> append(T value) {
    item fresh = std::make_shared<const T>(std::move(value));
    item oldest;
    const guard held(*this);
    if (closed()) return errc::channel_closed;
    if (kept.full()) {
      oldest = std::move(kept.front());
      kept.drop_front();
    }
    kept.push(std::move(fresh));
    ++end;
    return {};
  }

  item newest() noexcept {
    const guard held(*this);
    return kept[kept.size() - 1];
  }

  std::uint64_t next_number() noexcept {
    const guard held(*this);
    return end;
  }

  item_ring<item> kept;
  std::uint64_t end = 0;  ///< The number of the next item.
};

/// One receiver's place in a log.
struct log_cursor {
  std::uint64_t next = 0;
  std::uint64_t missed = 0;
};

enum class on_lag : std::uint8_t { fail, skip };

template <class T, on_lag Lag>
struct read_request {
  using state = item_log<T>;
  static constexpr const char* purpose = "a broadcast or a watch";

  bool is_possible(const state& from, bool /*first_in_line*/) const noexcept {
    return cursor->next < from.end || from.closed();
  }

  void perform(state& from) noexcept {
    const std::uint64_t oldest = from.end - from.kept.size();
    if (cursor->next < oldest) {
      cursor->missed += oldest - std::exchange(cursor->next, oldest);
      lagged = Lag == on_lag::fail;
    }
    if (!lagged && cursor->next < from.end) item = from.kept[cursor->next++ - oldest];
  }

  result<T> outcome(state& /*unused*/) const {
    if (!item) return lagged ? errc::lagged : errc::channel_closed;
    return {std::in_place, *item};
  }

  log_cursor* cursor;
  typename state::item item{};
  bool lagged = false;
};

template <class T>
struct log_reader {
  using handle = channel_end<item_log<T>, side::receiving>;

  /// Takes over the count that the log was made with, and waits for what comes next.
  static log_reader first(item_log<T>& fresh) noexcept {
    return {handle(fresh), {.next = fresh.end}};
  }

  static log_reader at_end(item_log<T>& log) noexcept {
    return {handle::share(log), {.next = log.next_number()}};
  }

  template <on_lag Lag>
  auto read() noexcept {
    return borrowed<queued<read_request<T, Lag>>>(*end, &cursor);
  }

  handle end;
  log_cursor cursor;
};

}  // namespace ringlet::detail
