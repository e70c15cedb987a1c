#pragma once

#include <ringlet/net/http/request_head.hpp>

#include "refusal.hpp"

#include <cstddef>
#include <optional>
#include <string_view>

namespace ringlet::net::http::detail {

/// With neither a size nor a refusal, more bytes are needed.
struct parsed_head {
  std::size_t size = 0;
  std::optional<refusal> refused;
};

/// Parses the head at the start of `text` into a fresh `head`, as strictly as RFC 9112 allows.
parsed_head parse_head(std::string_view text, request_head& head);

}  // namespace ringlet::net::http::detail
