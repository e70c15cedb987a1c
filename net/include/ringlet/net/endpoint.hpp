#pragma once

#include <ringlet/io/socket_address.hpp>
#include <ringlet/result.hpp>

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace ringlet::net {

/// An IPv4 or IPv6 address and a port. The default is 127.0.0.1, port 0.
class endpoint {
 public:
  endpoint() = default;

  /// `address` is numeric, like `192.0.2.1`, `::1`, `[::1]` or `fe80::1%eth0`. Anything else is
  /// `errc::bad_address`.
  static result<endpoint> parse(std::string_view address, std::uint16_t port);

  /// 127.0.0.1 and ::1: this machine only. Port 0 lets `tcp_listener::bind` choose a free one.
  static endpoint loopback(std::uint16_t port) noexcept;
  static endpoint loopback_v6(std::uint16_t port) noexcept;

  /// 0.0.0.0 and ::, for a listener that the network can reach. The second takes IPv4 too.
  static endpoint any(std::uint16_t port) noexcept;
  static endpoint any_v6(std::uint16_t port) noexcept;

  /// An IPv4 peer of an IPv6 listener comes out as IPv4.
  static endpoint from_socket_address(const io::socket_address& address) noexcept;
  io::socket_address to_socket_address() const noexcept;

  bool is_v6() const noexcept { return v6_; }
  std::uint16_t port() const noexcept { return port_; }
  endpoint with_port(std::uint16_t port) const noexcept;

  /// Without the port.
  std::string address() const;

  /// Like `192.0.2.1:80` or `[::1]:80`.
  std::string to_string() const;

  auto operator<=>(const endpoint&) const = default;

 private:
  using address_bytes = std::array<std::uint8_t, 16>;

  endpoint(bool v6, const address_bytes& bytes, std::uint16_t port) noexcept
      : v6_(v6), bytes_(bytes), port_(port) {}

  bool v6_ = false;
  address_bytes bytes_{127, 0, 0, 1};
  std::uint16_t port_ = 0;
  std::uint32_t scope_ = 0;  ///< The interface of a link-local address.
};

}  // namespace ringlet::net
