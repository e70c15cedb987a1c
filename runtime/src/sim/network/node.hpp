#pragma once

#include "sim/footprint.hpp"
#include "sim/network/network.hpp"

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace ringlet::detail::inet {

class socket;
class tcp_connection;
class tcp_socket;

/// One machine's kernel: it knows which socket or connection each packet is for.
class node : immovable {
 public:
  node(network& carrier, node_id number, ip_address v4, ip_address v6) noexcept
      : net(carrier), id(number), v4_(v4), v6_(v6) {}

  bool has_address(ip_address ip) const noexcept {
    return ip == v4_ || ip == v6_ || ip.is_loopback();
  }

  /// What a socket that is bound to no address sends from.
  ip_address source_for(ip_address destination) const noexcept;

  void receive(packet::pointer arrived);

  /// Whether another socket keeps `asking` from the port.
  bool is_taken(const socket& asking, std::uint16_t port) const noexcept;

  /// An ephemeral port that no socket is bound to, and from which `source` has no connection to
  /// `peer`. Zero if there is none.
  std::uint16_t free_port(int type, ip_address source = {}, address peer = {}) const noexcept;

  void add(socket& bound);
  void remove(socket& bound) noexcept;

  tcp_socket* listener_for(const packet_header& segment) const noexcept;

  bool has_connection(address local, address peer) const noexcept {
    return connections_.contains({local, peer});
  }
  void add(std::shared_ptr<tcp_connection> opened);
  void remove(const tcp_connection& ended) noexcept;

  /// Those with `peer`, or all, without a word to the other end.
  void end_connections(std::optional<node_id> peer, int error);

  /// When the latest packet from here reaches `receiver`. It may be forgotten once it has passed.
  clock::time_point& last_arrival_at(node_id receiver);

  network& net;
  const node_id id;
  bool powered = true;
  sim::traffic sent;
  mutable footprint in_use;

 private:
  using port_key = std::pair<int, std::uint16_t>;  ///< With the socket's type.

  struct arrival {
    node_id receiver;
    clock::time_point due;
  };

  std::span<socket* const> bound_to(int type, std::uint16_t port) const noexcept;
  socket* socket_for(int type, const packet_header& arrived) const noexcept;
  void receive_segment(packet::pointer segment);

  ip_address v4_, v6_;
  std::map<port_key, std::vector<socket*>> ports_;
  std::map<std::pair<address, address>, std::shared_ptr<tcp_connection>> connections_;
  std::vector<arrival> arrivals_;  ///< Sorted by receiver.
};

}  // namespace ringlet::detail::inet
