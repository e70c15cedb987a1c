#include "extensions/port.hpp"

#include <ringlet/random.hpp>

#include "extensions/bytes.hpp"

#include <algorithm>

namespace ringlet::gossip::detail {
namespace {

constexpr std::size_t neighbours_chosen = 3;

/// What comes before each payload in a datagram, and alone at the start of a channel.
struct header {
  service target;
  sender_id from;
  std::string_view payload;
};

std::optional<header> read_header(std::string_view message) {
  field_reader fields(message);
  if (fields.number() != extensions_version) return std::nullopt;
  const header found{static_cast<service>(fields.number(service_count - 1)),
                     {fields.bytes(longest_name), fields.number()},
                     fields.rest()};
  return fields.is_good() ? std::optional(found) : std::nullopt;
}

const record* find_peer(membership& state, std::string_view name) {
  const record* found = state.table.live.find(name);
  return found && state.table.is_peer(*found) ? found : nullptr;
}

/// Each member ranks the others in an order of its own that never changes, and takes the first.
class neighbour_choice {
 public:
  explicit neighbour_choice(std::string_view own_name) noexcept : own_rank_(ring_rank(own_name)) {}

  /// True if the choice has changed.
  bool update(const std::vector<peer_change>& changes, const member_table& table) {
    const std::vector<candidate> before = chosen_;
    const auto costs_a_neighbour = [&](const peer_change& each) {
      return !each.is_present && std::ranges::count(chosen_, each.name, &candidate::second) > 0;
    };
    if (std::ranges::any_of(changes, costs_a_neighbour)) {
      chosen_.clear();
      table.live.for_each([&](const record& each) { consider(each, table); });
    } else {
      for (const peer_change& each : changes)
        if (const record* added = table.live.find(each.name)) consider(*added, table);
    }
    return chosen_ != before;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all(chosen_.size());
    std::ranges::transform(chosen_, all.begin(), &candidate::second);
    return all;
  }

 private:
  using candidate = std::pair<std::uint64_t, std::string>;

  void consider(const record& each, const member_table& table) {
    const std::uint64_t rank = random_generator(each.rank + (3 * own_rank_))();
    const auto place = std::ranges::lower_bound(chosen_, rank, {}, &candidate::first);
    if (!table.is_peer(each) || std::cmp_equal(place - chosen_.begin(), neighbours_chosen) ||
        (place != chosen_.end() && place->first == rank))
      return;
    chosen_.emplace(place, rank, each.name);
    if (chosen_.size() > neighbours_chosen) chosen_.pop_back();
  }

  std::uint64_t own_rank_;
  std::vector<candidate> chosen_;
};

}  // namespace

task<result<>> channel_to_peer::send(std::string_view payload) {
  co_return co_await open_.send(wire::extension{payload});
}

task<result<std::string_view>> channel_to_peer::receive() {
  const auto next = co_await open_.receive();
  if (next && *next)
    if (const auto* message = std::get_if<wire::extension>(&**next)) co_return message->payload;
  co_return connection::failure_in(next);
}

bool extension_port::is_peer(std::string_view name) const {
  return find_peer(*node_->state(), name) != nullptr;
}

std::size_t extension_port::peer_count() const { return node_->state()->table.peer_count(); }

std::optional<std::string> extension_port::random_peer() const {
  const engine::access state = node_->state();
  const std::vector<const record*> chosen = state->table.sample(
      1, state->random, [&](const record& each) { return state->table.is_peer(each); });
  if (chosen.empty()) return std::nullopt;
  return std::string(chosen.front()->name);
}

std::string extension_port::with_header(std::string_view payload) const {
  std::string message;
  put_number(message, extensions_version);
  put_number(message, static_cast<std::uint64_t>(service_));
  put_bytes(message, self().name);
  put_number(message, self().life);
  return message += payload;
}

std::size_t extension_port::longest_datagram() const noexcept {
  return node_->layers()->datagram_budget() - wire::encode(wire::extension{with_header({})}).size();
}

void extension_port::send(std::string_view to, std::string_view payload) const {
  const std::string message = with_header(payload);
  const engine::access state = node_->state();
  if (const record* peer = find_peer(*state, to))
    state->mail.post(wire::extension{message}, peer->place.to_endpoint());
}

void extension_port::send_to_all(std::string_view payload) const {
  letter circular{wire::encode(wire::extension{with_header(payload)}), {}};
  const engine::access state = node_->state();
  state->table.live.for_each([&](const record& each) {
    if (state->table.is_peer(each)) circular.to.push_back(each.place.to_endpoint());
  });
  state->mail.post(std::move(circular));
}

task<result<channel_to_peer>> extension_port::connect(std::string to) const {
  net::endpoint address;
  {
    const engine::access state = node_->state();
    const record* peer = find_peer(*state, to);
    if (!peer) co_return gossip_errc::unknown_member;
    address = peer->place.to_endpoint();
  }
  result<connection> open = co_await connection::open(*node_, address);
  if (!open) co_return open.error();
  channel_to_peer opened(std::move(*open));
  // The callee's name, since another member may have its address by now.
  const std::string hello = with_header(to);
  if (const result<> sent = co_await opened.send(hello); !sent) co_return sent.error();
  co_return opened;
}

task<> keep_extensions_informed(engine& node) {
  for (neighbour_choice neighbours(node.options.name);;) {
    co_await node.peers_changed.wait();
    std::vector<peer_change> changes;
    bool has_new_neighbours = false;
    {
      const engine::access state = node.state();
      node.peers_changed.reset();
      changes.swap(state->table.peer_changes);
      has_new_neighbours = neighbours.update(changes, state->table);
    }
    for (const std::unique_ptr<extension>& each : node.extensions) {
      for (const peer_change& change : changes) each->on_peer(change.name, change.is_present);
      if (has_new_neighbours) each->on_neighbours(neighbours.names());
    }
  }
}

bool deliver_extension_datagram(engine& node, std::string_view message, const net::endpoint& from) {
  const std::optional<header> found = read_header(message);
  if (!found) return false;
  {
    const engine::access state = node.state();
    state->note_contact(found->from.name, from, extensions_version, clock::now());
    if (!find_peer(*state, found->from.name)) return true;
  }
  return node.extension_for(found->target).on_datagram(found->from, found->payload);
}

task<> serve_extension_channel(engine& node, std::string hello, connection caller) {
  const std::optional<header> found = read_header(hello);
  if (!found) ++node.invalid_inputs;
  if (!found || found->payload != node.options.name || !find_peer(*node.state(), found->from.name))
    co_return;
  const permit place = node.room_for_channels.try_acquire();
  if (!place) co_return;
  channel_to_peer channel(std::move(caller));
  co_await node.extension_for(found->target).on_channel(found->from, channel);
}

}  // namespace ringlet::gossip::detail
