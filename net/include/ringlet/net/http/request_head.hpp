#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ringlet::net::http::detail {

/// A request line and header section that were found valid, as views of the bytes received.
struct request_head {
  std::string_view method;
  std::string_view target;
  std::string_view path;
  std::string_view query;
  std::string_view host;
  std::string_view field_lines;  ///< Each with its CRLF.
  std::optional<std::uint64_t> content_length;
  bool chunked = false;
  bool is_http_1_0 = false;
  bool keep_alive = false;
  bool expects_continue = false;
};

}  // namespace ringlet::net::http::detail
