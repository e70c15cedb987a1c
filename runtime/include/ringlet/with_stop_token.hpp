#pragma once

#include <ringlet/event.hpp>
#include <ringlet/result.hpp>
#include <ringlet/when_any.hpp>

#include <stop_token>
#include <system_error>
#include <utility>

namespace ringlet {

/// Runs `work`, and cancels it when any thread requests a stop. Yields the value as a `result`, or
/// `std::errc::operation_canceled` once the work has really stopped. Work that succeeds regardless
/// delivers its value. After a stop it does not start. Cancelling it cancels the work.
template <runnable Work>
task<detail::fallible<value_of<Work>>> with_stop_token(std::stop_token token, Work work) {
  if (token.stop_requested()) co_return std::make_error_code(std::errc::operation_canceled);
  event stopped;
  const std::stop_callback on_stop(std::move(token), [&stopped] { stopped.set(); });
  auto [stop, value] = co_await when_any(stopped.wait(), std::move(work));
  if (!value) co_return std::make_error_code(std::errc::operation_canceled);
  co_return detail::make_fallible<value_of<Work>>(std::move(*value));
}

}  // namespace ringlet
