#pragma once

#include <ringlet/detail/compiler.hpp>

#include <sys/socket.h>

namespace ringlet::io {

/// An address of any family, in the kernel's form.
struct socket_address {
  const sockaddr* get() const noexcept { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr* get() noexcept { return reinterpret_cast<sockaddr*>(&storage); }

  sockaddr_storage storage{};
  socklen_t size = sizeof(sockaddr_storage);
};

}  // namespace ringlet::io
