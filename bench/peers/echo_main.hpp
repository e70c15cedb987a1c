// What the C++ echo servers share: the command line `PORT THREADS`, and the listening socket.
#pragma once

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>

#include "common/arguments.hpp"
#include "common/posix.hpp"

namespace bench {

/// The kernel lowers this to `net.core.somaxconn`.
constexpr int listen_backlog = 65535;

enum class port_use : std::uint8_t { exclusive, shared };

/// Accepted sockets inherit `TCP_NODELAY`, which saves a system call per connection.
inline int listen_on_loopback(std::uint16_t port, port_use use = port_use::exclusive) {
  const int fd = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
  if (use == port_use::shared) set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  const sockaddr_in address = loopback_address(port);
  checked(bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
  checked(listen(fd, listen_backlog), "listen");
  return fd;
}

/// Calls `serve`, which runs until the process is killed.
inline int echo_main(int argc, char** argv, void (*serve)(std::uint16_t port, int threads)) try {
  if (argc != 3) throw std::invalid_argument("expected PORT THREADS");
  const auto port = static_cast<std::uint16_t>(parse_number(argv[1], "PORT", 1, 65535));
  const int threads = parse_threads(argv[2]);

  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  serve(port, threads);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace bench
