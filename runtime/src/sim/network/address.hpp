#pragma once

#include <ringlet/io/socket_address.hpp>

#include <netinet/in.h>

#include <compare>
#include <cstddef>
#include <cstdint>

namespace ringlet::detail::inet {

/// An IPv6 address as a number. IPv4 addresses are mapped ones.
struct ip_address {
  static ip_address from(in_addr v4) noexcept;
  static ip_address from(const in6_addr& v6) noexcept;

  static constexpr ip_address v4(std::uint32_t number) noexcept {
    return {0, (std::uint64_t{0xffff} << 32) | number};
  }

  bool is_v4() const noexcept { return high == 0 && low >> 32 == 0xffff; }
  bool is_any() const noexcept { return *this == ip_address{} || *this == v4(INADDR_ANY); }
  bool is_loopback() const noexcept {
    return high == 0 && (low == 1 || low >> 24 == v4(INADDR_LOOPBACK).low >> 24);
  }

  ip_address loopback_of_family() const noexcept {
    return is_v4() ? v4(INADDR_LOOPBACK) : ip_address{0, 1};
  }

  auto operator<=>(const ip_address&) const = default;

  struct hash {
    std::size_t operator()(ip_address ip) const noexcept { return (ip.high * 1000003) + ip.low; }
  };

  std::uint64_t high = 0;
  std::uint64_t low = 0;
};

struct address {
  /// Zero, or a negated `errno` for another family or too few bytes.
  int parse(const void* raw, socklen_t size) noexcept;

  /// Writes as much as `room` takes, in the form of `family`, and returns the full size.
  socklen_t write(int family, void* into, socklen_t room) const noexcept;

  auto operator<=>(const address&) const = default;

  ip_address ip;
  std::uint16_t port = 0;
};

}  // namespace ringlet::detail::inet
