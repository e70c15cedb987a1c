#include <ringlet/error.hpp>
#include <ringlet/net/endpoint.hpp>

#include "decimal.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/in.h>

#include <cstring>
#include <optional>

namespace ringlet::net {
namespace {

template <class Specific>
Specific read_as(const io::socket_address& address) {
  Specific specific{};
  std::memcpy(&specific, &address.storage, sizeof specific);
  return specific;
}

io::socket_address wrap(const void* specific, socklen_t size) {
  io::socket_address address{.size = size};
  std::memcpy(&address.storage, specific, size);
  return address;
}

/// An interface's number, from itself or from its name.
std::optional<std::uint32_t> parse_scope(std::string_view scope) {
  if (const auto number = whole_decimal<std::uint32_t>(scope)) return number;
  if (const unsigned number = if_nametoindex(std::string(scope).c_str())) return number;
  return std::nullopt;
}

}  // namespace

result<endpoint> endpoint::parse(std::string_view address, std::uint16_t port) {
  if (address.find('\0') != std::string_view::npos) return errc::bad_address;

  // Unlike getaddrinfo, inet_pton refuses "127.1" and the octal "010.0.0.1".
  endpoint parsed(false, {}, port);
  if (inet_pton(AF_INET, std::string(address).c_str(), parsed.bytes_.data()) == 1) return parsed;

  if (address.starts_with('[') && address.ends_with(']'))
    address = address.substr(1, address.size() - 2);
  sockaddr_in6 v6{};
  v6.sin6_family = AF_INET6;
  const std::size_t percent = address.find('%');
  if (inet_pton(AF_INET6, std::string(address.substr(0, percent)).c_str(), &v6.sin6_addr) != 1)
    return errc::bad_address;
  if (percent != std::string_view::npos) {
    const std::optional<std::uint32_t> scope = parse_scope(address.substr(percent + 1));
    if (!scope) return errc::bad_address;
    v6.sin6_scope_id = *scope;
  }
  return from_socket_address(wrap(&v6, sizeof v6)).with_port(port);
}

endpoint endpoint::with_port(std::uint16_t port) const noexcept {
  endpoint changed = *this;
  changed.port_ = port;
  return changed;
}

endpoint endpoint::loopback(std::uint16_t port) noexcept { return {false, {127, 0, 0, 1}, port}; }
endpoint endpoint::any(std::uint16_t port) noexcept { return {false, {}, port}; }
endpoint endpoint::any_v6(std::uint16_t port) noexcept { return {true, {}, port}; }

endpoint endpoint::loopback_v6(std::uint16_t port) noexcept {
  endpoint local = any_v6(port);
  local.bytes_.back() = 1;
  return local;
}

endpoint endpoint::from_socket_address(const io::socket_address& address) noexcept {
  endpoint found = any(0);
  if (address.storage.ss_family == AF_INET) {
    const auto v4 = read_as<sockaddr_in>(address);
    std::memcpy(found.bytes_.data(), &v4.sin_addr, sizeof v4.sin_addr);
    found.port_ = ntohs(v4.sin_port);
    return found;
  }
  const auto v6 = read_as<sockaddr_in6>(address);
  found.v6_ = !IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr);
  const std::size_t size = found.v6_ ? sizeof(in6_addr) : sizeof(in_addr);
  std::memcpy(found.bytes_.data(), std::end(v6.sin6_addr.s6_addr) - size, size);
  found.port_ = ntohs(v6.sin6_port);
  found.scope_ = v6.sin6_scope_id;
  return found;
}

io::socket_address endpoint::to_socket_address() const noexcept {
  if (v6_) {
    sockaddr_in6 v6{};
    v6.sin6_family = AF_INET6;
    v6.sin6_port = htons(port_);
    v6.sin6_scope_id = scope_;
    std::memcpy(&v6.sin6_addr, bytes_.data(), sizeof v6.sin6_addr);
    return wrap(&v6, sizeof v6);
  }
  sockaddr_in v4{};
  v4.sin_family = AF_INET;
  v4.sin_port = htons(port_);
  std::memcpy(&v4.sin_addr, bytes_.data(), sizeof v4.sin_addr);
  return wrap(&v4, sizeof v4);
}

std::string endpoint::address() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(v6_ ? AF_INET6 : AF_INET, bytes_.data(), text.data(), text.size());
  return scope_ == 0 ? text.data() : text.data() + ("%" + std::to_string(scope_));
}

std::string endpoint::to_string() const {
  return (v6_ ? "[" + address() + "]:" : address() + ":") + std::to_string(port_);
}

}  // namespace ringlet::net
