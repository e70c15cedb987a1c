#include "wire/messages.hpp"

#include <netinet/in.h>

#include <cstring>

namespace ringlet::gossip::wire {

namespace {

// An IPv4 address and an IPv6 one lie at different places in the kernel's structures.
std::byte* host_in(io::socket_address& socket, bool is_v6) noexcept {
  return reinterpret_cast<std::byte*>(&socket.storage) +
         (is_v6 ? offsetof(sockaddr_in6, sin6_addr) : offsetof(sockaddr_in, sin_addr));
}

}  // namespace

address address::of(const net::endpoint& place) noexcept {
  address made{.port = place.port()};
  made.size = place.is_v6() ? sizeof(in6_addr) : sizeof(in_addr);
  io::socket_address socket = place.to_socket_address();
  std::memcpy(made.bytes.data(), host_in(socket, place.is_v6()), made.size);
  return made;
}

net::endpoint address::to_endpoint() const noexcept {
  const bool is_v6 = size == sizeof(in6_addr);
  io::socket_address socket;
  socket.storage.ss_family = is_v6 ? AF_INET6 : AF_INET;
  std::memcpy(host_in(socket, is_v6), bytes.data(), size);
  return net::endpoint::from_socket_address(socket).with_port(port);
}

}  // namespace ringlet::gossip::wire
