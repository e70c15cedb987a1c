#pragma once

#include <ringlet/io/socket_address.hpp>

#include <vector>

namespace ringlet::io {

/// What the resolver said of a name.
struct name_answer {
  int status = 0;        ///< As `getaddrinfo` returns it.
  int system_error = 0;  ///< The `errno` that goes with `EAI_SYSTEM`.
  std::vector<socket_address> addresses{};
};

}  // namespace ringlet::io
