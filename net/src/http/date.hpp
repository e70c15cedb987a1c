#pragma once

#include <ringlet/clock.hpp>

#include <string_view>

namespace ringlet::net::http::detail {

/// The `Date` header with its CRLF. Each thread formats it once a second, so copy it before the
/// next await.
std::string_view date_line(clock::time_point now);

}  // namespace ringlet::net::http::detail
