#include "sim/network/node.hpp"

#include "sim/network/tcp_connection.hpp"
#include "sim/network/tcp_socket.hpp"
#include "sim/network/udp_socket.hpp"

#include <algorithm>
#include <cerrno>

namespace ringlet::detail::inet {
namespace {

/// Linux's `ip_local_port_range`.
constexpr std::uint32_t first_ephemeral_port = 32768;
constexpr std::uint32_t ephemeral_ports = 61000 - first_ephemeral_port;

}  // namespace

ip_address node::source_for(ip_address destination) const noexcept {
  if (destination.is_loopback()) return destination.loopback_of_family();
  return destination.is_v4() ? v4_ : v6_;
}

std::span<socket* const> node::bound_to(int type, std::uint16_t port) const noexcept {
  const auto found = ports_.find({type, port});
  if (found == ports_.end()) return {};
  constexpr std::size_t links = 4 * sizeof(void*);  // They come first in a tree's node.
  in_use[footprint::part::port] = memory_hint::around(&*found, links, sizeof *found);
  in_use[footprint::part::sockets_on_port] =
      memory_hint::at(static_cast<const void*>(found->second.data()), sizeof(void*));
  return found->second;
}

bool node::is_taken(const socket& asking, std::uint16_t port) const noexcept {
  return std::ranges::any_of(bound_to(asking.type, port), [&](const socket* other) {
    return other != &asking && asking.conflicts_with(*other);
  });
}

std::uint16_t node::free_port(int type, ip_address source, address peer) const noexcept {
  const std::uint64_t start = net.time().random.below(ephemeral_ports);
  for (std::uint32_t i = 0; i < ephemeral_ports; ++i) {
    const address local{
        source, static_cast<std::uint16_t>(first_ephemeral_port + ((start + i) % ephemeral_ports))};
    if (bound_to(type, local.port).empty() && local != peer && !has_connection(local, peer))
      return local.port;
  }
  return 0;
}

void node::add(socket& bound) { ports_[{bound.type, bound.local().port}].push_back(&bound); }

void node::remove(socket& bound) noexcept {
  const auto found = ports_.find({bound.type, bound.local().port});
  std::erase(found->second, &bound);
  if (found->second.empty()) ports_.erase(found);
}

socket* node::socket_for(int type, const packet_header& arrived) const noexcept {
  const std::span<socket* const> candidates = bound_to(type, arrived.destination.port);
  socket* best = nullptr;
  std::pair<int, std::uint64_t> best_rank{1, 0};
  // Among sockets that share a port each peer keeps to one. Otherwise the latest wins a tie.
  random_generator flow(ip_address::hash()(arrived.source.ip) ^
                        (std::uint64_t{arrived.source.port} << 48));
  for (socket* each : candidates) {
    const std::pair<int, std::uint64_t> rank{each->fit_for(arrived),
                                             each->options()[option::reuse_port] ? flow() : 0};
    if (rank < best_rank) continue;
    best = each;
    best_rank = rank;
  }
  return best;
}

tcp_socket* node::listener_for(const packet_header& segment) const noexcept {
  return static_cast<tcp_socket*>(socket_for(SOCK_STREAM, segment));
}

void node::receive(packet::pointer arrived) {
  if (arrived->is_tcp()) {
    receive_segment(std::move(arrived));
  } else if (socket* taker = socket_for(SOCK_DGRAM, *arrived)) {
    auto& datagrams = static_cast<udp_socket&>(*taker);
    in_use[footprint::part::socket] = memory_hint::of(datagrams);
    datagrams.deliver(std::move(arrived));
  } else {
    net.refuse(*arrived);
  }
}

void node::receive_segment(packet::pointer segment) {
  const bool opens = segment->kind == packet_kind::syn;
  if (const auto found = connections_.find({segment->destination, segment->source});
      found != connections_.end()) {
    const std::shared_ptr<tcp_connection> known = found->second;
    if (known->is_meant_by(*segment)) {
      known->receive(std::move(segment));
      return;
    }
    if (opens && !known->is_older_than(*segment)) return;
    if (opens) known->end(ECONNRESET);  // The peer has forgotten it, and uses the port again.
  }
  const tcp_socket* listener = opens ? listener_for(*segment) : nullptr;
  if (!listener) {
    net.refuse(*segment);
  } else if (listener->has_room()) {
    tcp_connection::answer(*this, *segment, listener->options());
  } else {
    ++net.node_at(segment->from).sent.packets_lost;
  }
}

void node::add(std::shared_ptr<tcp_connection> opened) {
  const std::pair key{opened->local(), opened->peer()};
  connections_.emplace(key, std::move(opened));
}

void node::remove(const tcp_connection& ended) noexcept {
  connections_.erase({ended.local(), ended.peer()});
}

void node::end_connections(std::optional<node_id> peer, int error) {
  for (auto next = connections_.begin(); next != connections_.end();) {
    const std::shared_ptr<tcp_connection> each = (next++)->second;
    if (!peer || each->peer_node() == *peer) each->end(error);
  }
}

clock::time_point& node::last_arrival_at(node_id receiver) {
  const auto find = [&] {
    return std::ranges::lower_bound(arrivals_, receiver, {}, &arrival::receiver);
  };
  in_use[footprint::part::arrivals] = memory_hint::at(arrivals_.data(), 2 * sizeof(arrival));
  if (const auto found = find(); found != arrivals_.end() && found->receiver == receiver)
    return found->due;
  if (arrivals_.size() == arrivals_.capacity()) {
    std::erase_if(arrivals_, [&](const arrival& each) { return each.due <= net.time().now(); });
    arrivals_.reserve(2 * arrivals_.size());
  }
  return arrivals_.insert(find(), {receiver, {}})->due;
}

}  // namespace ringlet::detail::inet
