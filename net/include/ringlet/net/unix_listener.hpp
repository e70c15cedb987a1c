#pragma once

#include <ringlet/io/socket.hpp>
#include <ringlet/net/unix_stream.hpp>
#include <ringlet/task.hpp>

#include <memory>
#include <optional>
#include <string>

namespace ringlet::net {

class socket_file;

struct unix_listen_options {
  /// Connections that may wait to be accepted. The kernel caps it at `net.core.somaxconn`.
  int backlog = 65535;

  /// The mode of the socket's file, such as 0600, from before anyone can connect. Connecting needs
  /// write permission. By default the umask decides. An abstract name cannot have one.
  std::optional<unsigned> permissions = std::nullopt;
};

/// A Unix address that takes connections. Closing or destroying it removes its file, unless
/// another has taken that one's place.
class unix_listener {
 public:
  /// Listens on a path, or on `@name`. It replaces a socket file that no process has open, such as
  /// one that a crash left. A live socket is `std::errc::address_in_use` and notices nothing, and
  /// any other file is `net_errc::not_a_socket`. Cancelling it leaves no new file.
  static task<result<unix_listener>> bind(std::string address, unix_listen_options options = {});

  unix_listener(unix_listener&& other) noexcept;
  unix_listener& operator=(unix_listener other) noexcept;
  ~unix_listener();

  /// Yields a `result<unix_stream>`. Cancelling it leaves every connection for the next call.
  auto accept() noexcept { return listening_.accept<unix_stream>(); }

  /// As it was given to `bind`.
  const std::string& address() const noexcept { return address_; }

  /// Any thread may call it.
  void close() noexcept;

 private:
  unix_listener(io::socket listening, std::string address) noexcept;

  io::socket listening_;
  std::string address_;
  std::unique_ptr<socket_file> file_;  ///< It goes first, so it never looks stale.
};

}  // namespace ringlet::net
