#include "sim/network/network.hpp"

#include "sim/network/node.hpp"

#include <algorithm>
#include <cerrno>

namespace ringlet::detail {
namespace {

using inet::packet;

/// Up to here, fetching a footprint costs more than it saves.
constexpr std::size_t nodes_that_fit_in_cache = 256;

/// So that reordering works on a link without latency too.
constexpr clock::duration shortest_hold = std::chrono::microseconds(100);

clock::duration up_to(clock::duration most, random_generator& random) {
  return clock::duration(static_cast<clock::rep>(random.below(most.count() + 1)));
}

}  // namespace

void packet::is_next() const noexcept {
  memory_hint::of(carrier_.node_at(from).sent).fetch();
  memory_hint::of(carrier_.node_at(to)).fetch();
  memory_hint::at(this + 1, 64).fetch();  // The start of its payload.
}

void packet::happen() noexcept { carrier_.arrive(pointer(this)); }

network::network(timeline& time) : time_(time) {}
network::~network() = default;

node_id network::add_node(in_addr v4, in6_addr v6) {
  const auto id = static_cast<node_id>(nodes_.size());
  const auto first = inet::ip_address::from(v4);
  const auto second = inet::ip_address::from(v6);
  nodes_.push_back(std::make_unique<inet::node>(*this, id, first, second));
  routes_.add(first, id);
  routes_.add(second, id);
  return id;
}

void network::reset_connections(node_id a, node_id b) {
  node_at(a).end_connections(b, ECONNRESET);
  node_at(b).end_connections(a, ECONNRESET);
}

void network::set_powered(node_id which, bool powered) {
  node_at(which).powered = powered;
  if (!powered) node_at(which).end_connections(std::nullopt, ECONNABORTED);
}

sim::traffic network::traffic() const {
  sim::traffic total;
  for (const auto& each : nodes_) {
    total.datagrams_sent += each->sent.datagrams_sent;
    total.datagrams_delivered += each->sent.datagrams_delivered;
    total.datagram_bytes += each->sent.datagram_bytes;
    total.stream_bytes += each->sent.stream_bytes;
    total.connections += each->sent.connections;
    total.packets_lost += each->sent.packets_lost;
  }
  return total;
}

sim::traffic network::traffic(node_id sender) const { return nodes_[sender]->sent; }

node_id network::route(node_id from, inet::ip_address to) const noexcept {
  return to.is_loopback() ? from : routes_.owner_of(to);
}

void network::transmit(packet::pointer sent) {
  inet::node& sender = node_at(sent->from);
  if (!sender.powered) return;
  const sim::link& quality = links_.between(sent->from, sent->to);
  const std::optional<obstacle> ahead =
      sent->from_obstacle ? std::nullopt : links_.obstacle_between(sent->from, sent->to);
  if (sent->to == inet::nowhere || ahead == obstacle::drop || time_.random.chance(quality.loss)) {
    ++sender.sent.packets_lost;
    return;
  }
  sent->rejected = ahead.has_value();
  if (time_.random.chance(quality.duplication))
    launch(packet::make(*this, *sent, sent->payload()), quality);
  launch(std::move(sent), quality);
}

void network::launch(packet::pointer sent, const sim::link& quality) {
  const clock::duration slowest = quality.latency.length() + quality.jitter.length();
  clock::time_point due =
      time_.now() + quality.latency.length() + up_to(quality.jitter.length(), time_.random);
  if (time_.random.chance(quality.reordering)) {
    const clock::duration unit = std::max(slowest, shortest_hold);
    due += unit + up_to(3 * unit, time_.random);
  } else if (quality.jitter.length().count() > 0) {
    // It follows the one before, unless the link has become faster since.
    clock::time_point& previous = node_at(sent->from).last_arrival_at(sent->to);
    due = previous = std::clamp(previous, due, time_.now() + slowest);
  }
  time_.post(*sent.release(), due);
}

void network::refuse(const inet::packet_header& unwanted, bool by_obstacle) {
  if (unwanted.is_refusal()) return;
  inet::packet_header answer = unwanted.refusal();
  answer.from_obstacle = by_obstacle;
  transmit(packet::make(*this, answer));
}

void network::arrive(packet::pointer arrived) {
  inet::node& sender = node_at(arrived->from);
  inet::node& receiver = node_at(arrived->to);
  if (nodes_.size() > nodes_that_fit_in_cache) receiver.in_use.fetch();
  std::optional<obstacle> met;
  if (!arrived->from_obstacle)
    met =
        arrived->rejected ? obstacle::reject : links_.obstacle_between(arrived->from, arrived->to);
  if (met || !receiver.powered) {
    ++sender.sent.packets_lost;
    if (met == obstacle::reject) refuse(*arrived, true);
    return;
  }
  if (arrived->is_tcp() && !arrived->is_refusal() &&
      time_.random.chance(links_.between(arrived->from, arrived->to).resets)) {
    sender.receive(packet::make(*this, arrived->refusal()));
    arrived->kind = inet::packet_kind::reset;
  }
  receiver.receive(std::move(arrived));
}

}  // namespace ringlet::detail
