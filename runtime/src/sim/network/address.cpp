#include "sim/network/address.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>

namespace ringlet::detail::inet {
namespace {

using halves = std::array<std::uint64_t, 2>;

template <class Form>
Form read_as(const void* raw) {
  Form form{};
  std::memcpy(&form, raw, sizeof form);
  return form;
}

template <class Form>
socklen_t write_as(const Form& form, void* into, socklen_t room) {
  std::memcpy(into, &form, std::min<std::size_t>(room, sizeof form));
  return sizeof form;
}

}  // namespace

ip_address ip_address::from(in_addr v4) noexcept { return ip_address::v4(be32toh(v4.s_addr)); }

ip_address ip_address::from(const in6_addr& v6) noexcept {
  const auto both = read_as<halves>(&v6);
  return {be64toh(both[0]), be64toh(both[1])};
}

int address::parse(const void* raw, socklen_t size) noexcept {
  if (size < sizeof(sockaddr_in)) return -EINVAL;
  const auto v4 = read_as<sockaddr_in>(raw);
  if (v4.sin_family == AF_INET) {
    *this = {ip_address::from(v4.sin_addr), be16toh(v4.sin_port)};
    return 0;
  }
  if (v4.sin_family != AF_INET6) return -EAFNOSUPPORT;
  if (size < sizeof(sockaddr_in6)) return -EINVAL;
  const auto v6 = read_as<sockaddr_in6>(raw);
  *this = {ip_address::from(v6.sin6_addr), be16toh(v6.sin6_port)};
  return 0;
}

socklen_t address::write(int family, void* into, socklen_t room) const noexcept {
  if (family == AF_INET) {
    sockaddr_in v4{};
    v4.sin_family = AF_INET;
    v4.sin_port = htobe16(port);
    v4.sin_addr.s_addr = htobe32(static_cast<std::uint32_t>(ip.low));
    return write_as(v4, into, room);
  }
  sockaddr_in6 v6{};
  v6.sin6_family = AF_INET6;
  v6.sin6_port = htobe16(port);
  v6.sin6_addr = std::bit_cast<in6_addr>(halves{htobe64(ip.high), htobe64(ip.low)});
  return write_as(v6, into, room);
}

}  // namespace ringlet::detail::inet
