#pragma once

#include <ringlet/clock.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace ringlet::net::http::detail {

/// Like `Sun, 06 Nov 1994 08:49:37 GMT`.
std::string format_date(std::chrono::sys_seconds time);

/// Takes that form, and the two older ones of RFC 9110.
std::optional<std::chrono::sys_seconds> parse_date(std::string_view text);

/// The `Date` header with its CRLF. Each thread formats it once a second, so copy it before the
/// next await.
std::string_view date_line(clock::time_point now);

}  // namespace ringlet::net::http::detail
