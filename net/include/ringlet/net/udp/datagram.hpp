#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/net/endpoint.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace ringlet::net {

/// One that has arrived. It refers to the memory that it was received into.
struct datagram {
  std::string_view text() const noexcept {
    return {reinterpret_cast<const char*>(data.data()), data.size()};
  }

  /// The rest did not fit, and is lost.
  bool truncated() const noexcept { return full_size > data.size(); }

  std::span<const std::byte> data;
  std::size_t full_size = 0;
  endpoint from;
};

struct outgoing_datagram {
  io::bytes data;
  std::optional<endpoint> to{};  ///< Empty for the peer of a connected socket.
};

}  // namespace ringlet::net
