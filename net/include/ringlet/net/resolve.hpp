#pragma once

#include <ringlet/net/endpoint.hpp>
#include <ringlet/net/host_port.hpp>
#include <ringlet/task.hpp>

#include <netdb.h>

#include <cstdint>
#include <string>
#include <system_error>
#include <type_traits>
#include <vector>

namespace ringlet::net {

/// The resolver's usual failures. Its category holds the other codes of `getaddrinfo` too.
enum class resolve_errc : std::int8_t {
  host_not_found = EAI_NONAME,  ///< The name does not exist, or has no address.
  try_again = EAI_AGAIN,        ///< No name server answered.
  failed = EAI_FAIL,
};

std::error_code make_error_code(resolve_errc error) noexcept;

/// Yields at least one endpoint, in the order that the system prefers. A name goes to the system's
/// resolver in the blocking pool, and a numeric address goes nowhere.
///
/// Cancelling it unwinds the task at once. A look-up that has begun cannot be stopped: it keeps its
/// thread until the resolver gives up, and the runtime's end waits for it.
task<result<std::vector<endpoint>>> resolve(host_port name);

/// The same for what `host_port::parse` takes.
task<result<std::vector<endpoint>>> resolve(std::string host_and_port);

}  // namespace ringlet::net

template <>
struct std::is_error_code_enum<ringlet::net::resolve_errc> : std::true_type {};
