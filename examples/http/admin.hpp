// A port of its own for looking into the server: GET /metrics and GET /tasks.
#pragma once

#include <ringlet/net/tcp.hpp>

#include <string>
#include <string_view>

namespace examples {

/// Whether a `Host` header is `localhost` or a loopback address. Any port will do, since a tunnel
/// may have brought the request from another.
bool names_loopback(std::string_view host_and_port);

/// Binds `port` on 127.0.0.1, since what it tells is not for the public. Throws `std::exception`.
ringlet::net::tcp_listener bind_admin_port(const std::string& port);

/// Prints its address, and serves until it is cancelled.
ringlet::task<> serve_admin(ringlet::net::tcp_listener listener);

}  // namespace examples
