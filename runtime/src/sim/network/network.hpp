#pragma once

#include <ringlet/sim/link.hpp>

#include "sim/network/link_table.hpp"
#include "sim/network/packet.hpp"
#include "sim/network/route_table.hpp"
#include "sim/timeline.hpp"

#include <netinet/in.h>

#include <memory>
#include <span>
#include <vector>

namespace ringlet::detail {

namespace inet {
class node;
}  // namespace inet

/// Carries packets between the nodes of a simulation. Destroy the socket layers first, then discard
/// the timeline's events, then destroy this.
class network : immovable {
 public:
  explicit network(timeline& time);
  ~network();

  /// The addresses must be unique. It starts with power.
  node_id add_node(in_addr v4, in6_addr v6);

  /// For pairs without their own. This and the next throw `std::invalid_argument`.
  void set_default_link(const sim::link& quality) { links_.set_default(quality); }
  void set_link(node_id from, node_id to, const sim::link& quality) {
    links_.set(from, to, quality);
  }

  /// In one direction, and also for packets in flight. A node always reaches itself.
  void obstruct(std::span<const node_id> from, std::span<const node_id> to, obstacle what) {
    links_.set_obstacle(from, to, what);
  }
  void heal() { links_.clear_obstacles(); }
  void heal(std::span<const node_id> from, std::span<const node_id> to) {
    links_.set_obstacle(from, to, std::nullopt);
  }

  /// Both ends of each connection between the two see `ECONNRESET`.
  void reset_connections(node_id a, node_id b);

  /// Without power a node is silent, and forgets its connections.
  void set_powered(node_id which, bool powered);

  sim::traffic traffic() const;
  sim::traffic traffic(node_id sender) const;

  // The rest is for the nodes and their sockets.

  timeline& time() const noexcept { return time_; }
  const inet::link_table& links() const noexcept { return links_; }
  inet::node& node_at(node_id which) noexcept { return *nodes_[which]; }

  /// Whom `from` reaches at that address, or `inet::nowhere`.
  node_id route(node_id from, inet::ip_address to) const noexcept;

  /// Each is higher than all before, and none is zero.
  std::uint64_t next_connection_number() noexcept { return ++connection_numbers_; }

  void transmit(inet::packet::pointer sent);

  /// Tells the sender that nobody wants it.
  void refuse(const inet::packet_header& unwanted, bool by_obstacle = false);

 private:
  friend inet::packet;

  void launch(inet::packet::pointer sent, const sim::link& quality);
  void arrive(inet::packet::pointer arrived);

  timeline& time_;
  inet::link_table links_;
  std::vector<std::unique_ptr<inet::node>> nodes_;
  inet::route_table routes_;
  std::uint64_t connection_numbers_ = 0;
};

}  // namespace ringlet::detail
