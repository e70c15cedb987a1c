#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/net/http/server.hpp>
#include <ringlet/task.hpp>

#include <atomic>
#include <limits>

namespace ringlet::net::http::detail {

/// Bounds the two waits that every request has: the send, and the pause before the next. A
/// `timeout` for each would arm two timers a request. Here the connection stores its deadline, and
/// `run` looks at it only when it could have passed.
///
/// Whoever is sending or pausing writes `state_`; `run` only ever swaps it for `expired`.
class watchdog {
 public:
  explicit watchdog(const service& shared) noexcept : shared_(shared) {}

  void begin_send(clock::time_point now) noexcept {
    state_.store(deadline(now, shared_.options.send_timeout), std::memory_order_relaxed);
  }
  void end_send() noexcept { state_.store(unwatched, std::memory_order_relaxed); }

  /// False if the server is draining. This stores and then loads, and a drain does the reverse, all
  /// sequentially consistent: so at least one sees the other.
  bool begin_pause() noexcept {
    state_.store(deadline(clock::now(), shared_.options.idle_timeout) | pausing);
    return !shared_.is_draining.load();
  }

  /// False if it is too late: a request that has just arrived must not be begun.
  bool end_pause() noexcept {
    return state_.exchange(unwatched, std::memory_order_relaxed) != expired;
  }

  /// Ends when the connection should. Yields whether it was between requests then. Cancelling it
  /// unwinds the task at once.
  task<bool> run();

 private:
  // The state is a deadline in ticks, whose lowest bit says what it is for.
  static constexpr clock::rep pausing = 1;
  static constexpr clock::rep unwatched = std::numeric_limits<clock::rep>::max() & ~pausing;
  static constexpr clock::rep expired = 0;

  static clock::rep deadline(clock::time_point now, delay limit) noexcept {
    if (limit.length() == delay::forever().length()) return unwatched;
    return (now + limit.length()).time_since_epoch().count() & ~pausing;
  }

  const service& shared_;
  std::atomic<clock::rep> state_{unwatched};
};

}  // namespace ringlet::net::http::detail
