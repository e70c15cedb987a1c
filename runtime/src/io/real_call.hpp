// What files and processes have in common: they are the real machine's, and are named by C strings.
#pragma once

#include <ringlet/blocking.hpp>
#include <ringlet/error.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include "driver/host.hpp"

#include <source_location>
#include <string_view>
#include <type_traits>

namespace ringlet::detail {

/// An error on a simulated host, whose tasks must not reach the real machine.
inline std::error_code refusal_if_simulated() noexcept {
  return host::current().is_simulated() ? errc::not_simulated : std::error_code();
}

/// Makes a call on the real machine, in the blocking pool. It returns a `result`.
template <class Call>
task<std::invoke_result_t<Call&>> real_call(
    const char* name, Call call, std::source_location origin = std::source_location::current()) {
  if (const std::error_code refusal = refusal_if_simulated()) co_return refusal;
  co_return co_await blocking(name, [&call] { return call(); }, origin);
}

/// The kernel would take the text to end there.
inline bool has_zero(std::string_view text) noexcept {
  return text.find('\0') != std::string_view::npos;
}

}  // namespace ringlet::detail
