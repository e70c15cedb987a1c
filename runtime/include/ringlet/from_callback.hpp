#pragma once

#include <ringlet/detail/checkpoint.hpp>
#include <ringlet/oneshot.hpp>
#include <ringlet/shield.hpp>
#include <ringlet/sleep.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace ringlet {

/// What `from_callback` hands to another library. It may be copied, and called from any thread,
/// also at once or after the task is gone. The first call counts.
template <class T = void>
class callback {
  using value = detail::non_void<T>;

 public:
  explicit callback(oneshot_sender<value> to_task) noexcept : to_task_(std::move(to_task)) {}

  void operator()(value outcome) const noexcept {
    static_cast<void>(to_task_.send(std::move(outcome)));
  }
  void operator()() const noexcept
    requires std::is_void_v<T>
  {
    (*this)({});
  }

 private:
  oneshot_sender<value> to_task_;
};

/// Makes a callback-based API awaitable: calls `start(callback<T>)`, and yields what the callback
/// is given, as a `result`. That holds `errc::channel_closed` if it is destroyed without a call.
///
/// Cancelling it calls `abort()`, and then still waits until the callback is called or destroyed,
/// so that the other library never outlives what it borrowed. A value is delivered regardless.
/// A task that is cancelled already does not call `start`.
template <class T = void, std::invocable<callback<T>> Start, std::invocable Abort>
task<detail::fallible<T>> from_callback(Start start, Abort abort) {
  co_await detail::checkpoint();
  auto [to_task, outcome] = make_oneshot<detail::non_void<T>>();
  start(callback<T>(std::move(to_task)));

  auto given = outcome.try_receive();
  if (!given) given = co_await catch_cancellation(outcome.receive());
  if (given.error() == std::errc::operation_canceled) {
    abort();
    given = co_await shield(outcome.receive());
    if (!given) co_await yield();  // Unwinds.
  }
  if (!given) co_return given.error();
  co_return detail::make_fallible<T>(std::move(*given));
}

/// The same for an API that cannot abort.
template <class T = void, std::invocable<callback<T>> Start>
task<detail::fallible<T>> from_callback(Start start) {
  return from_callback<T>(std::move(start), [] {});
}

}  // namespace ringlet
