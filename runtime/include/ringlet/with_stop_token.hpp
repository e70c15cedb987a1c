#pragma once

#include <ringlet/event.hpp>
#include <ringlet/result.hpp>
#include <ringlet/when_any.hpp>

#include <stop_token>
#include <system_error>
#include <utility>

namespace ringlet {
namespace detail {

template <runnable Work>
task<fallible<value_of<Work>>> until_stopped(std::stop_token token, Work work) {
  if (token.stop_requested()) co_return std::make_error_code(std::errc::operation_canceled);
  event stopped;
  const std::stop_callback on_stop(std::move(token), [&stopped] { stopped.set(); });
  auto [stop, value] = co_await when_any(stopped.wait(), std::move(work));
  if (!value) co_return std::make_error_code(std::errc::operation_canceled);
  co_return make_fallible<value_of<Work>>(std::move(*value));
}

}  // namespace detail

/// Runs `work`, and cancels it when any thread requests a stop. Yields the value as a `result`, or
/// `std::errc::operation_canceled` once the work has really stopped. Work that succeeds regardless
/// delivers its value. After a stop it does not start. Cancelling it cancels the work.
template <runnable Work>
detail::wrapped_like<task<detail::fallible<value_of<Work>>>, Work> with_stop_token(
    std::stop_token token, Work work) {
  return detail::until_stopped(std::move(token), detail::unwrap(work));
}

}  // namespace ringlet
