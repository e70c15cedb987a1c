#pragma once

#include <ringlet/net/error.hpp>
#include <ringlet/result.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace ringlet::net {

/// Where to connect, as a person writes it: a name or a numeric address, and a port.
struct host_port {
  /// Takes `example.org:80`, `192.0.2.1:80` or `[::1]:80`, and asks no resolver. The error says
  /// what is wrong with anything else.
  static result<host_port> parse(std::string_view text);

  /// Fails unless `host` is a numeric address or has the form of a name. Text like `127.1` or
  /// `0x7f000001`, which resolvers would take for an address, is `errc::bad_address`.
  result<> check() const;

  std::string to_string() const;

  bool operator==(const host_port&) const = default;

  std::string host;  ///< Without brackets.
  std::uint16_t port = 0;
};

}  // namespace ringlet::net
