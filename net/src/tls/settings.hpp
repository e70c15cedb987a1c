#pragma once

#include <ringlet/clock.hpp>

#include "openssl.hpp"

#include <string>
#include <unordered_map>
#include <vector>

namespace ringlet::net::tls::detail {

/// What the copies of a context share. Nothing changes it once it is made.
struct settings {
  /// One for each of a server's certificates; a client has one. A handshake starts on the first.
  std::vector<owned<SSL_CTX>> contexts;

  /// By the DNS names in their certificates, in lower case. A wildcard keeps its star.
  std::unordered_map<std::string, SSL_CTX*> by_name;

  std::vector<unsigned char> alpn;  ///< As on the wire: a length before each name.
  delay handshake_timeout = delay::forever();
};

}  // namespace ringlet::net::tls::detail
