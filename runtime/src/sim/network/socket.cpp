#include "sim/network/socket.hpp"

#include <algorithm>

namespace ringlet::detail::inet {
namespace {

msghdr message_of(iovec& piece) {
  msghdr made{};
  made.msg_iov = &piece;
  made.msg_iovlen = 1;
  return made;
}

}  // namespace

socket::socket(node& home, int its_family, int its_type) noexcept
    : family(its_family),
      type(its_type),
      home_(home),
      local_{family == AF_INET ? ip_address::v4(INADDR_ANY) : ip_address{}},
      options_(family, type) {}

socket::~socket() {
  if (holds_port_) home_.remove(*this);
}

int socket::parse(const void* raw, socklen_t size, address& parsed) const noexcept {
  if (const int error = parsed.parse(raw, size)) return error;
  const bool v4_form = static_cast<const sockaddr*>(raw)->sa_family == AF_INET;
  return family == AF_INET && !v4_form ? -EAFNOSUPPORT : 0;
}

int socket::bind(const io::socket_address& wanted) {
  address parsed;
  if (const int error = parse(wanted.get(), wanted.size, parsed)) return error;
  if (local_.port != 0 || std::cmp_not_equal(wanted.storage.ss_family, family)) return -EINVAL;
  if (parsed.ip.is_v4() && options_[option::v6_only]) return -EINVAL;
  if (!parsed.ip.is_any() && !home_.has_address(parsed.ip)) return -EADDRNOTAVAIL;
  const ip_address before = std::exchange(local_.ip, parsed.ip);
  const int outcome = take_port(parsed.port);
  if (outcome < 0) local_.ip = before;
  return outcome;
}

int socket::take_port(std::uint16_t port) {
  if (port == 0) port = home_.free_port(type);
  if (port == 0 || home_.is_taken(*this, port)) return -EADDRINUSE;
  local_.port = port;
  if (!std::exchange(holds_port_, true)) home_.add(*this);
  return 0;
}

int socket::find_way(const void* raw, socklen_t size, address& to,
                     ip_address& source) const noexcept {
  if (const int error = parse(raw, size, to)) return error;
  if (to.ip.is_any()) to.ip = to.ip.loopback_of_family();
  source = local_.ip.is_any() ? home_.source_for(to.ip) : local_.ip;
  if (source.is_v4() != to.ip.is_v4() || !covers(source))
    return to.ip.is_v4() ? -ENETUNREACH : -EAFNOSUPPORT;
  return source.is_loopback() && !home_.has_address(to.ip) ? -EINVAL : 0;
}

bool socket::covers(ip_address ip) const noexcept {
  if (!local_.ip.is_any()) return ip == local_.ip;
  return local_.ip.is_v4() ? ip.is_v4() : !(ip.is_v4() && options_[option::v6_only]);
}

int socket::fit_for(const packet_header& arrived) const noexcept {
  if (!covers(arrived.destination.ip)) return 0;
  return (local_.ip.is_any() ? 1 : 3) + (family == AF_INET ? 1 : 0);
}

bool socket::conflicts_with(const socket& other) const noexcept {
  const auto both_set = [&](option which) { return options_[which] && other.options_[which]; };
  if (both_set(option::reuse_port)) return false;
  if (both_set(option::reuse_address) && !other.is_listening()) return false;
  return covers(other.local_.ip) || other.covers(local_.ip);
}

int socket::set_option(int level, int name, io::bytes value) noexcept {
  if (family == AF_INET6 && level == IPPROTO_IPV6 && name == IPV6_V6ONLY && local_.port != 0)
    return -EINVAL;
  const int outcome = options_.set(level, name, value);
  if (outcome == 0) on_options_changed();
  return outcome;
}

int socket::get_option(int level, int name, io::mutable_bytes value) noexcept {
  const auto answer = [&](int found) {
    return socket_options::answer({&found, sizeof found}, value);
  };
  if (level == SOL_SOCKET) {
    if (name == SO_ERROR) return answer(take_error());
    if (name == SO_TYPE) return answer(type);
    if (name == SO_DOMAIN) return answer(family);
    if (name == SO_ACCEPTCONN) return answer(is_listening());
  }
  return options_.get(level, name, value);
}

int socket::read(io::mutable_bytes into) {
  iovec piece{into.data(), into.size()};
  msghdr message = message_of(piece);
  const int count = receive(message);
  return std::cmp_greater(count, into.size()) ? static_cast<int>(into.size()) : count;
}

int socket::write(io::bytes data) {
  iovec piece{const_cast<std::byte*>(data.data()), data.size()};
  return send(message_of(piece));
}

}  // namespace ringlet::detail::inet
