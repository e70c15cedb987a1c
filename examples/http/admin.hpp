// A port of its own for looking into the server: GET /metrics and GET /tasks.
#pragma once

#include <ringlet/net/tcp.hpp>

#include <string>

namespace examples {

/// Binds `port` on 127.0.0.1, since what it tells is not for the public. Throws `std::exception`.
ringlet::net::tcp_listener bind_admin_port(const std::string& port);

/// Prints its address, and serves until it is cancelled.
ringlet::task<> serve_admin(ringlet::net::tcp_listener listener);

}  // namespace examples
