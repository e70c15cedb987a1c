#pragma once

#include <ringlet/io/socket.hpp>
#include <ringlet/net/endpoint.hpp>
#include <ringlet/net/tcp_stream.hpp>

#include <utility>

namespace ringlet::net {

struct listen_options {
  /// Connections that may wait to be accepted. The kernel caps it at `net.core.somaxconn`.
  int backlog = 65535;

  /// Lets other listeners that also set this share the port, and the connections.
  bool reuse_port = false;

  /// For an IPv6 address: refuses IPv4 peers.
  bool v6_only = false;
};

/// A TCP port that takes connections. Destroying it frees the port at once.
class tcp_listener : io::socket {
 public:
  /// It works outside a task too. A port that a stopped server has just used can be bound again.
  static result<tcp_listener> bind(const endpoint& local, const listen_options& options = {});

  /// Yields a `result<tcp_stream>`. Cancelling it leaves every connection for the next call.
  /// Accepted connections are spread over the workers when they first wait for bytes.
  auto accept() noexcept { return socket::accept<tcp_stream>(); }

  /// With the port that was chosen, if port 0 was asked for.
  const endpoint& local_endpoint() const noexcept { return local_; }

  using socket::close;

  /// Connections inherit most options.
  using socket::option;
  using socket::set_option;

 private:
  tcp_listener(io::socket listening, const endpoint& local) noexcept
      : socket(std::move(listening)), local_(local) {}

  endpoint local_;
};

}  // namespace ringlet::net
