#pragma once

#include <ringlet/net/http/status.hpp>

#include <string_view>

namespace ringlet::net::http::detail {

/// Why a request is not served. Its connection ends, since the next one's start may be in doubt.
struct refusal {
  status code;
  std::string_view cause;  ///< A literal, for the client to read.
};

inline constexpr refusal body_too_large{status::content_too_large, "the body is too large"};

}  // namespace ringlet::net::http::detail
