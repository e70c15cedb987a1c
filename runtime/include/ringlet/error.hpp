#pragma once

#include <ringlet/detail/compiler.hpp>

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace ringlet {

/// The failures that have no `std::errc`.
enum class errc : std::uint8_t {
  closed = 1,      ///< This program closed the socket or the file.
  unexpected_end,  ///< The stream ended before all the bytes that were asked for.
  bad_address,     ///< The text is not a numeric IPv4 or IPv6 address.
  blocking_close,  ///< `SO_LINGER` with a time would hold up a worker and its ring.
  channel_closed,  ///< It takes no more items, or has no more to give.
  channel_full,    ///< Sending would have to wait.
  channel_empty,   ///< Receiving would have to wait.
  lagged,          ///< Items of a broadcast were overwritten before this receiver read them.
  pool_full,       ///< The blocking pool's queue has no room.
  not_simulated,   ///< It would reach outside the simulated host that the task runs on.
};

std::error_code make_error_code(errc error) noexcept;

}  // namespace ringlet

template <>
struct std::is_error_code_enum<ringlet::errc> : std::true_type {};
