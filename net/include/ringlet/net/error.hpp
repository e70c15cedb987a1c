#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace ringlet::net {

/// The failures of names, Unix addresses and messages that have no `std::errc`.
enum class net_errc : std::uint8_t {
  missing_port = 1,
  bad_port,
  missing_host,
  bad_host_name,
  bad_brackets,  ///< An IPv6 address is not in brackets, or something else is.
  no_endpoints,  ///< The list to connect to is empty.
  bad_path,      ///< A Unix address is empty, or a path holds a zero byte.
  path_too_long,
  not_a_socket,  ///< Another kind of file is where a Unix listener should be.
  message_too_long,
  empty_delimiter,
  bad_prefix_size,
  break_in_line,  ///< The text to write as one line holds a CR or an LF.
};

std::error_code make_error_code(net_errc error) noexcept;

}  // namespace ringlet::net

template <>
struct std::is_error_code_enum<ringlet::net::net_errc> : std::true_type {};
