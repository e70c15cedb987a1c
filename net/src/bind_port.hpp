#pragma once

#include <ringlet/io/socket.hpp>
#include <ringlet/net/endpoint.hpp>

#include <netinet/in.h>

namespace ringlet::net {

/// Binds a TCP or UDP socket by `reuse_port` and `v6_only` of `options`, and yields where.
result<endpoint> bind_port(io::socket& opened, const endpoint& local, const auto& options) {
  result<> outcome;
  if (options.reuse_port) outcome = opened.set_option(SOL_SOCKET, SO_REUSEPORT, 1);
  if (outcome && local.is_v6())
    outcome = opened.set_option(IPPROTO_IPV6, IPV6_V6ONLY, int{options.v6_only});
  return outcome.and_then([&] { return opened.bind(local.to_socket_address()); })
      .and_then([&] { return opened.local_address(); })
      .transform(endpoint::from_socket_address);
}

}  // namespace ringlet::net
