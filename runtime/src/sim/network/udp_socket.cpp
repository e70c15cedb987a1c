#include "sim/network/udp_socket.hpp"

#include "sim/network/pieces.hpp"

#include <netinet/udp.h>

#include <cstring>

namespace ringlet::detail::inet {
namespace {

constexpr std::size_t largest_v4_payload = 65507;
constexpr std::size_t largest_v6_payload = 65527;
constexpr std::size_t most_segments = 64;

/// About what Linux charges for keeping a datagram, so that a default buffer holds 256 tiny ones.
std::size_t charge_for(packet& datagram) { return datagram.payload().size() + 832; }

/// What a control message asks for, else `usual`, or a negated `errno`.
int segment_size_of(msghdr message, int usual) {
  for (cmsghdr* each = CMSG_FIRSTHDR(&message); each; each = CMSG_NXTHDR(&message, each)) {
    std::uint16_t size = 0;
    if (each->cmsg_level != SOL_UDP || each->cmsg_type != UDP_SEGMENT ||
        each->cmsg_len != CMSG_LEN(sizeof size))
      return -EINVAL;
    std::memcpy(&size, CMSG_DATA(each), sizeof size);
    usual = size;
  }
  return usual;
}

}  // namespace

udp_socket::~udp_socket() {
  while (packet* unread = queue_.pop_front()) packet::deleter()(unread);
}

int udp_socket::fit_for(const packet_header& arrived) const noexcept {
  const int fit = socket::fit_for(arrived);
  if (!peer_) return arrived.is_refusal() ? 0 : fit;
  return fit > 0 && arrived.source == *peer_ ? fit + 4 : 0;
}

void udp_socket::deliver(packet::pointer arrived) noexcept {
  sim::traffic& counts = home_.net.node_at(arrived->from).sent;
  if (arrived->is_refusal()) {
    error_ = ECONNREFUSED;
  } else if (std::cmp_greater(charged_, options_[option::receive_buffer])) {
    ++counts.packets_lost;
    return;
  } else {
    ++counts.datagrams_delivered;
    charged_ += charge_for(*arrived);
    queue_.push_back(*arrived.release());
  }
  announce_change();
}

int udp_socket::connect(const io::socket_address& to) {
  address found;
  ip_address source;
  if (const int error = find_way(to.get(), to.size, found, source)) return error;
  if (local_.port == 0 && take_port(0) < 0) return -EAGAIN;
  local_.ip = source;
  peer_ = found;
  return 0;
}

int udp_socket::shutdown(int how) {
  sends_no_more_ |= how != SHUT_RD;
  return peer_ ? 0 : -ENOTCONN;
}

int udp_socket::send(const msghdr& message) {
  address to;
  ip_address source = local_.ip;
  if (message.msg_name) {
    if (const int error = find_way(message.msg_name, message.msg_namelen, to, source)) return error;
    if (to.port == 0) return -EINVAL;
  } else if (peer_) {
    to = *peer_;
  } else {
    return -EDESTADDRREQ;
  }
  pieces data(message);
  const std::size_t total = data.size();
  if (total > (to.ip.is_v4() ? largest_v4_payload : largest_v6_payload)) return -EMSGSIZE;
  const int asked = segment_size_of(message, options_[option::segment_size]);
  if (asked < 0) return asked;
  const std::size_t each = asked > 0 ? asked : total;
  if (total > each * most_segments) return -EINVAL;
  if (error_) return -take_error();
  if (sends_no_more_) return -EPIPE;
  if (local_.port == 0 && take_port(0) < 0) return -EADDRINUSE;

  const packet_header header{.kind = packet_kind::datagram,
                             .from = home_.id,
                             .to = home_.net.route(home_.id, to.ip),
                             .source = {source, local_.port},
                             .destination = to};
  do {
    packet::pointer datagram = packet::make(home_.net, header, std::min(each, data.size()));
    data.copy_to(datagram->payload());
    ++home_.sent.datagrams_sent;
    home_.net.transmit(std::move(datagram));
  } while (data.size() > 0);
  home_.sent.datagram_bytes += total;
  return static_cast<int>(total);
}

int udp_socket::peek() noexcept {
  if (error_) return -take_error();
  return queue_.empty() ? -EAGAIN : 0;
}

int udp_socket::receive(msghdr& message) {
  if (const int error = peek()) return error;
  const packet::pointer datagram(queue_.pop_front());
  charged_ -= charge_for(*datagram);

  const std::span<const std::byte> payload = datagram->payload();
  pieces room(message);
  message.msg_flags = payload.size() > room.size() ? MSG_TRUNC : 0;
  message.msg_controllen = 0;
  room.fill_from(payload.first(std::min(payload.size(), room.size())));
  if (message.msg_name)
    message.msg_namelen = datagram->source.write(family, message.msg_name, message.msg_namelen);
  return static_cast<int>(payload.size());
}

}  // namespace ringlet::detail::inet
