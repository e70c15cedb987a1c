#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/immovable.hpp>

#include "driver/unique_descriptor.hpp"

#include <sys/epoll.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

namespace ringlet::detail {

/// An edge-triggered epoll instance that can be woken, and that keeps time to the microsecond.
class epoll_set : immovable {
 public:
  /// Throws `std::system_error`.
  epoll_set();

  // For any thread.

  /// Adds the descriptor, or changes its events. If it is ready, that counts as an edge. Returns
  /// zero or a negated `errno`.
  int watch(int descriptor, std::uint32_t events, void* owner, bool known) noexcept;
  void forget(int descriptor) noexcept;
  bool has_events() const noexcept;

  /// Ends the current `wait` that may sleep, or else the next one.
  void wake() noexcept;

  /// Ends only the current one. The caller has given `wait` a reason not to sleep.
  void wake_if_asleep() noexcept {
    if (asleep_) wake();
  }

  // For one thread at a time. The events are valid until the next call.

  std::span<const epoll_event> poll() noexcept { return fetch(0); }

  /// It sets `asleep_` and then reads the reasons to stay awake; others do it the other way round.
  std::span<const epoll_event> wait(clock::duration limit,
                                    const std::atomic<bool>& reason) noexcept;

 private:
  std::span<const epoll_event> fetch(int milliseconds) noexcept;
  void ring_by(clock::duration limit) noexcept;

  unique_descriptor epoll_, doorbell_, alarm_;
  std::atomic<bool> asleep_{false};
  std::atomic<bool> woken_{false};
  clock::time_point alarm_at_ = clock::time_point::max();
  std::array<epoll_event, 256> events_{};
};

}  // namespace ringlet::detail
