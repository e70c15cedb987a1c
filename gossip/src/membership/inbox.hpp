#pragma once

#include <ringlet/channel.hpp>
#include <ringlet/gossip/error.hpp>
#include <ringlet/gossip/member.hpp>
#include <ringlet/semaphore.hpp>
#include <ringlet/task.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

namespace ringlet::gossip::detail {

/// Messages that wait for the application, bounded in number and in bytes. Any thread may use it.
class inbox {
 public:
  inbox() { std::tie(entrance_, exit_) = make_channel<parcel>(most_messages); }

  /// Drops it if there is no room.
  void offer(message_kind kind, std::string_view payload) {
    permit room = bytes_.try_acquire(payload.size());
    if (room && entrance_.try_send({{kind, std::string(payload)}, std::move(room)})) return;
    ++dropped_;
    has_lost_some_ = true;
  }

  /// Waits for room. Cancelling it delivers nothing.
  task<result<>> deliver(message_kind kind, std::string_view payload) {
    permit room = co_await bytes_.acquire(payload.size());
    parcel waiting{{kind, std::string(payload)}, std::move(room)};
    co_return co_await entrance_.send(std::move(waiting));
  }

  task<result<message>> take() {
    if (has_lost_some_.exchange(false)) co_return errc::lagged;
    result<parcel> next = co_await exit_.receive();
    if (!next) co_return gossip_errc::stopped;
    co_return std::move(next->content);
  }

  /// What is inside can still be taken.
  void close() const noexcept { entrance_.close(); }

  std::uint64_t dropped() const noexcept { return dropped_; }

 private:
  static constexpr std::size_t most_messages = 4096;

  struct parcel {
    message content;
    permit room;
  };

  semaphore bytes_{std::size_t{64} << 20};
  sender<parcel> entrance_;
  receiver<parcel> exit_;
  std::atomic<std::uint64_t> dropped_{0};
  std::atomic<bool> has_lost_some_{false};
};

}  // namespace ringlet::gossip::detail
