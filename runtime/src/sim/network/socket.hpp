#pragma once

#include "sim/network/node.hpp"
#include "sim/network/socket_options.hpp"

#include <cerrno>
#include <memory>
#include <optional>

namespace ringlet::detail::inet {

/// Hears when a socket may have become ready.
class socket_watcher {
 public:
  virtual void on_change() noexcept = 0;

 protected:
  ~socket_watcher() = default;
};

/// What TCP and UDP sockets share. The calls mean what the system calls mean, and return a negated
/// `errno` on failure. Destroying it closes it.
class socket : immovable {
 public:
  virtual ~socket();

  int bind(const io::socket_address& wanted);
  int set_option(int level, int name, io::bytes value) noexcept;
  int get_option(int level, int name, io::mutable_bytes value) noexcept;

  int read(io::mutable_bytes into);
  int write(io::bytes data);

  virtual int connect(const io::socket_address& to) = 0;
  virtual int listen(int /*backlog*/) { return -EOPNOTSUPP; }
  virtual int accept(std::unique_ptr<socket>& /*accepted*/) { return -EOPNOTSUPP; }
  virtual int shutdown(int how) = 0;
  virtual int send(const msghdr& message) = 0;

  /// For a datagram it returns the full size, as with `MSG_TRUNC`.
  virtual int receive(msghdr& message) = 0;
  virtual int peek() noexcept = 0;

  // Whether the call would do anything but fail with `EAGAIN`.
  virtual bool is_readable() const noexcept = 0;
  virtual bool is_writable() const noexcept = 0;

  virtual std::optional<address> peer() const noexcept = 0;
  virtual bool is_listening() const noexcept { return false; }

  /// Zero if the packet is not for it. Of several sockets on a port, the highest gets it.
  virtual int fit_for(const packet_header& arrived) const noexcept;

  /// Whether the two cannot have the same port.
  bool conflicts_with(const socket& other) const noexcept;

  const address& local() const noexcept { return local_; }
  const socket_options& options() const noexcept { return options_; }

  void announce_change() const noexcept {
    if (watcher) watcher->on_change();
  }

  const int family;
  const int type;
  socket_watcher* watcher = nullptr;

 protected:
  socket(node& home, int its_family, int its_type) noexcept;

  /// Takes the port on the present address. Zero picks one.
  int take_port(std::uint16_t port);

  /// Reads a destination, and finds the address from which this socket reaches it.
  int find_way(const void* raw, socklen_t size, address& to, ip_address& source) const noexcept;

  /// The pending error, which is then forgotten, or zero.
  virtual int take_error() noexcept = 0;
  virtual void on_options_changed() noexcept {}

  node& home_;
  address local_;
  socket_options options_;

 private:
  bool covers(ip_address ip) const noexcept;
  int parse(const void* raw, socklen_t size, address& parsed) const noexcept;

  bool holds_port_ = false;
};

}  // namespace ringlet::detail::inet
