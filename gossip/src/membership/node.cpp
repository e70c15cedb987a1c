#include <ringlet/gossip/node.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/timeout.hpp>

#include "membership/connection.hpp"
#include "membership/conversations.hpp"
#include "membership/options.hpp"

#include <algorithm>
#include <utility>

namespace ringlet::gossip {
namespace {

using detail::engine;
using namespace std::chrono_literals;

constexpr std::size_t most_queued_broadcasts = 4096;

/// For the bursts in which everybody writes to everybody. The kernel caps it at `rmem_max`.
constexpr int receive_buffer_size = 4 << 20;

struct port {
  net::tcp_listener streams;
  net::udp_socket datagrams;
};

result<port> bind_both(const net::endpoint& local) {
  return net::tcp_listener::bind(local).and_then([](net::tcp_listener streams) {
    return net::udp_socket::bind(streams.local_endpoint())
        .transform([&](net::udp_socket datagrams) {
          std::ignore = datagrams.set_option(SOL_SOCKET, SO_RCVBUF, receive_buffer_size);
          return port{std::move(streams), std::move(datagrams)};
        });
  });
}

/// A node that has just been stopped lets go of its port a moment later, and a port that is free
/// for TCP may not be for UDP.
task<result<port>> bind_patiently(net::endpoint local) {
  for (clock::duration pause = 1ms;; pause *= 2) {
    result<port> bound = bind_both(local);
    if (bound.error() != std::errc::address_in_use || pause > 200ms) co_return bound;
    co_await sleep_for(pause);
  }
}

result<> check_payload(const engine& node, std::size_t size, std::size_t longest) {
  if (node.has_stopped()) return gossip_errc::stopped;
  if (size == 0) return gossip_errc::empty_message;
  if (size > longest) return gossip_errc::message_too_long;
  return {};
}

result<net::endpoint> address_of(engine& node, std::string_view name) {
  const engine::access state = node.state();
  const detail::record* found = state->table.live.find(name);
  if (!found) return gossip_errc::unknown_member;
  return found->place.to_endpoint();
}

task<result<>> deliver(engine& node, net::endpoint to, std::string_view payload) {
  result<detail::connection> peer = co_await detail::connection::open(node, to);
  if (!peer) co_return peer.error();
  const result<> sent = co_await peer->send(wire::user{payload});
  const auto answer = co_await peer->receive();
  if (answer && !*answer) co_return sent;
  co_return detail::connection::failure_in(answer);
}

// These keep the engine alive, so a node may be moved or destroyed while they run.

task<result<std::size_t>> join_in(std::shared_ptr<engine> node, std::vector<std::string> seeds,
                                  delay patience) {
  co_return co_await join_seeds(*node, std::move(seeds), patience);
}

task<> leave_in(std::shared_ptr<engine> node) {
  const std::unique_ptr<engine, void (*)(engine*)> stopper(node.get(),
                                                           [](engine* each) { each->stop(); });
  for (const std::unique_ptr<detail::extension>& each : node->extensions)
    std::ignore = co_await timeout(node->options.timing.stream_timeout, each->before_leaving());
  node->state()->leave();
  const auto has_more_to_say = [&] {
    const engine::access state = node->state();
    return state->owes_own_news() || node->letters_due.is_set();
  };
  const profile& timing = node->options.timing;
  const clock::time_point deadline = clock::now() + timing.stream_timeout;
  while (!node->has_stopped() && has_more_to_say() && clock::now() < deadline)
    co_await sleep_for(timing.gossip_interval);
  node->stop();
  co_await node->ended.wait();
}

task<result<>> send_in(std::shared_ptr<engine> node, std::string to, std::string payload,
                       std::size_t longest) {
  const result<net::endpoint> address =
      check_payload(*node, payload.size(), longest).and_then([&] { return address_of(*node, to); });
  if (!address) co_return address.error();
  const std::string sealed =
      node->layers()->seal_datagram(wire::encode(wire::user{payload}), false);
  ++node->datagrams_sent;
  co_return co_await node->socket.send_to(sealed, *address);
}

task<result<>> send_reliable_in(std::shared_ptr<engine> node, std::string to, std::string payload) {
  const result<net::endpoint> address =
      check_payload(*node, payload.size(), node->longest_stream_payload()).and_then([&] {
        return address_of(*node, to);
      });
  if (!address) co_return address.error();
  co_return co_await timeout(node->options.timing.stream_timeout,
                             deliver(*node, *address, payload));
}

task<result<message>> receive_in(std::shared_ptr<engine> node) {
  co_return co_await node->messages.take();
}

}  // namespace

task<result<node>> node::start(node_options options) {
  if (const result<> valid = detail::check(options); !valid) co_return valid.error();
  result<port> bound = co_await bind_patiently(options.bind);
  if (!bound) co_return bound.error();

  net::endpoint advertised = options.advertise.value_or(bound->streams.local_endpoint());
  if (advertised.port() == 0)
    advertised = advertised.with_port(bound->streams.local_endpoint().port());
  auto started =
      std::make_shared<detail::engine>(std::move(options), std::move(bound->datagrams), advertised);
  detail::engine::launch(started, std::move(bound->streams));
  co_return node(std::move(started));
}

node::node(std::shared_ptr<detail::engine> started) noexcept : engine_(std::move(started)) {}
node::node(node&& other) noexcept = default;

node& node::operator=(node other) noexcept {
  engine_.swap(other.engine_);
  return *this;
}

node::~node() {
  if (engine_) stop();
}

const std::shared_ptr<detail::engine>& node::engine() const noexcept {
  if (!engine_)
    ringlet::detail::misuse(
        "a node was used after it was moved: use the object that it was moved to");
  return engine_;
}

task<result<std::size_t>> node::join(std::vector<std::string> seeds, delay patience) {
  return join_in(engine(), std::move(seeds), patience);
}

task<> node::leave() { return leave_in(engine()); }
void node::stop() noexcept { engine()->stop(); }

member node::self() const { return engine()->state()->table.self.as_member(); }
std::vector<member> node::members() const { return engine()->state()->table.members(); }
subscription node::subscribe() { return engine()->subscribe(); }

result<> node::set_meta(std::string meta) {
  if (meta.size() > longest_meta) return gossip_errc::meta_too_long;
  const detail::engine::access state = engine()->state();
  if (engine_->has_stopped() || state->is_leaving()) return gossip_errc::stopped;
  state->set_meta(std::move(meta));
  return {};
}

task<result<>> node::send(std::string to, std::string payload) {
  return send_in(engine(), std::move(to), std::move(payload), longest_datagram());
}

task<result<>> node::send_reliable(std::string to, std::string payload) {
  return send_reliable_in(engine(), std::move(to), std::move(payload));
}

result<> node::queue_broadcast(std::string payload) {
  return check_payload(*engine(), payload.size(), longest_datagram()).and_then([&]() -> result<> {
    const detail::engine::access state = engine_->state();
    if (state->mail.broadcasts.size() >= most_queued_broadcasts) return gossip_errc::queue_full;
    state->mail.broadcasts.push({}, wire::encode(wire::user{payload}), state->sends_per_message());
    return {};
  });
}

std::size_t node::longest_datagram() const noexcept {
  constexpr std::size_t type_byte = 1;
  return wire::compound(engine()->layers()->datagram_budget()).room() - type_byte;
}

task<result<message>> node::receive() { return receive_in(engine()); }

result<> node::add_key(const key& added) {
  return engine()->change_keys([&](std::vector<key>& ring) -> result<> {
    if (std::ranges::find(ring, added) != ring.end()) return {};
    if (ring.size() == detail::most_keys) return gossip_errc::too_many_keys;
    ring.push_back(added);
    return {};
  });
}

result<> node::use_key(const key& primary) {
  return engine()->change_keys([&](std::vector<key>& ring) -> result<> {
    const auto found = std::ranges::find(ring, primary);
    if (found == ring.end()) return gossip_errc::unknown_key;
    std::iter_swap(ring.begin(), found);
    return {};
  });
}

result<> node::remove_key(const key& removed) {
  return engine()->change_keys([&](std::vector<key>& ring) -> result<> {
    if (ring.front() == removed) return gossip_errc::key_in_use;
    return std::erase(ring, removed) > 0 ? result<>() : gossip_errc::unknown_key;
  });
}

node_stats node::stats() const {
  const detail::engine::access state = engine()->state();
  return {.live_members = state->table.live.size(),
          .departed_members = state->table.departed.size(),
          .queued_broadcasts = state->mail.broadcasts.size(),
          .health = state->health(),
          .datagrams_sent = engine_->datagrams_sent,
          .datagrams_received = engine_->datagrams_received,
          .invalid_inputs = engine_->invalid_inputs,
          .dropped_messages = engine_->messages.dropped(),
          .broadcast_copies = engine_->broadcast_copies};
}

}  // namespace ringlet::gossip
