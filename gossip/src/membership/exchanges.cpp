// What goes over streams: exchanges of all members, and the answers to pings and messages.
#include <ringlet/log.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/timeout.hpp>

#include "extensions/port.hpp"
#include "membership/connection.hpp"
#include "membership/conversations.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace ringlet::gossip::detail {
namespace {

bool is_live(const wire::entry& each) {
  return each.status == wire::state::alive || each.status == wire::state::suspect;
}

bool is_welcome(const engine& node, const wire::push_pull& theirs) {
  if (!theirs.join || !node.options.accept_join) return true;
  std::vector<member> others;
  for (const wire::entry& each : theirs.entries)
    if (is_live(each) && each.node != node.options.name)
      others.push_back(member_in(each, each.status == wire::state::suspect));
  return others.empty() || node.call_application(node.options.accept_join, others);
}

void drop_unaccepted(const engine& node, wire::push_pull& theirs) {
  std::erase_if(theirs.entries,
                [&](const wire::entry& each) { return is_live(each) && !node.accepts(each); });
}

/// This node's side of an exchange.
class offer {
 public:
  offer(const engine& node, bool joining)
      : node_(node),
        user_state_(node.call_application(node.options.local_state, joining)),
        joining_(joining) {}

  void add_members(const membership& state) {
    members_ = state.table.copy(clock::now() - state.timing.gossip_to_the_dead);
  }

  /// It is valid while this lives. Not for under the lock, since it may write to the log.
  wire::stream_message finish() {
    constexpr std::size_t entry_without_text = 128;
    const std::size_t list_size =
        members_.text.size() + (members_.entries.size() * entry_without_text);
    if (user_state_.size() > node_.longest_stream_payload(list_size)) {
      report("gossip: the local state does not fit an exchange of 20 MiB, and is left out");
      user_state_.clear();
    }
    return wire::push_pull{joining_, std::move(members_.entries), user_state_};
  }

 private:
  const engine& node_;
  std::string user_state_;
  bool joining_;
  table_copy members_;
};

result<> take_in(engine& node, membership& state, const wire::push_pull& theirs, origin source) {
  if (!state.table.is_compatible_with(theirs.entries)) return gossip_errc::incompatible_versions;
  state.merge(theirs.entries, source, clock::now());
  if (!theirs.user_state.empty())
    node.messages.offer(theirs.join ? message_kind::join_state : message_kind::state,
                        theirs.user_state);
  return {};
}

result<> check_seed(const engine& node, const wire::push_pull& theirs) {
  const auto own = std::ranges::find(theirs.entries, node.options.name, &wire::entry::node);
  if (own == theirs.entries.end() || !is_live(*own)) return {};
  if (own->place.to_endpoint() != node.address.to_endpoint()) return gossip_errc::name_taken;
  if (std::ranges::count_if(theirs.entries, is_live) == 1) return gossip_errc::no_seeds;
  return {};
}

/// Looks at the other side without giving it a member, since a veto afterwards would be too late.
task<result<>> vet(engine& node, net::endpoint seed) {
  result<connection> peer = co_await connection::open(node, seed);
  if (!peer) co_return peer.error();
  const auto theirs = co_await peer->ask<wire::push_pull>(wire::push_pull{.join = true});
  if (!theirs) co_return theirs.error();
  co_return is_welcome(node, *theirs) ? result<>() : gossip_errc::join_refused;
}

task<result<>> push_and_pull(engine& node, net::endpoint address, bool joining) {
  if (joining && node.options.accept_join)
    if (const result<> vetted = co_await vet(node, address); !vetted) co_return vetted;
  result<connection> peer = co_await connection::open(node, address);
  if (!peer) co_return peer.error();

  offer ours(node, joining);
  ours.add_members(*node.state());
  const wire::stream_message request = ours.finish();
  result<wire::push_pull> theirs = co_await peer->ask<wire::push_pull>(request);
  if (!theirs) co_return theirs.error();
  if (const result<> fit = joining ? check_seed(node, *theirs) : result<>(); !fit) co_return fit;
  drop_unaccepted(node, *theirs);

  const engine::access state = node.state();
  const std::size_t known_before = state->table.live.size();
  const result<> merged =
      take_in(node, *state, *theirs, known_before == 1 ? origin::seed : origin::hearsay);
  if (state->table.live.size() > known_before && (joining || known_before == 1))
    state->announce_self();
  co_return merged;
}

/// The reply may refer to `ours`.
wire::stream_message answer_exchange(engine& node, wire::push_pull theirs,
                                     std::optional<offer>& ours) {
  if (!is_welcome(node, theirs)) return wire::error{veto_text};
  const bool is_newcomer = theirs.join && theirs.entries.size() == 1;
  drop_unaccepted(node, theirs);
  ours.emplace(node, theirs.join);
  {
    // In one step, so that of two that join at once, one learns of the other.
    const engine::access state = node.state();
    ours->add_members(*state);
    if (!take_in(node, *state, theirs, is_newcomer ? origin::subject : origin::hearsay))
      ++node.invalid_inputs;
  }
  return ours->finish();
}

/// If the request opens a channel of an extension, it leaves that in `hello`.
task<> answer_request(engine& node, connection& peer, std::string& hello) {
  const auto request = co_await peer.receive();
  std::optional<wire::stream_message> reply;
  std::optional<offer> ours;
  std::string complaint;
  if (!request) {
    if (request.error() == gossip_errc::wrong_label) co_return;
    complaint = request.error().message();
    reply = wire::error{complaint};
  } else if (!*request) {
    co_return;
  } else if (const auto* ping = std::get_if<wire::ping>(&**request)) {
    if (ping->node.empty() || ping->node == node.options.name) reply = wire::ack{ping->number};
  } else if (const auto* theirs = std::get_if<wire::push_pull>(&**request)) {
    reply = answer_exchange(node, *theirs, ours);
  } else if (const auto* message = std::get_if<wire::user>(&**request)) {
    if (!message->payload.empty())
      if (!co_await node.messages.deliver(message_kind::stream, message->payload)) co_return;
  } else if (const auto* opening = std::get_if<wire::extension>(&**request)) {
    hello = opening->payload;
  } else {
    ++node.invalid_inputs;
  }
  std::ignore = peer.stream().set_reset_on_close(false);
  if (reply) std::ignore = co_await peer.send(*reply);
}

/// The application's callbacks may throw, which must not end the node.
task<> exchange_in_background(engine& node, net::endpoint peer) {
  try {
    std::ignore = co_await exchange_members(node, peer, false);
  } catch (...) {
    report("gossip: local_state threw", std::current_exception());
  }
}

/// Exchanges grow with the cluster, so they get rarer.
clock::duration exchange_interval(const membership& state) {
  return state.timing.push_pull_interval * (1 + std::bit_width((state.table.live.size() - 1) / 32));
}

}  // namespace

task<result<>> exchange_members(engine& node, net::endpoint peer, bool joining) {
  return as_task(timeout(node.options.timing.stream_timeout, push_and_pull(node, peer, joining)));
}

task<> answer_stream(engine& node, net::tcp_stream peer) {
  // A clean end tells the sender of a message that it has arrived.
  std::ignore = peer.set_reset_on_close(true);
  connection caller(node, std::move(peer), connection::side::listener);
  std::string hello;
  std::ignore =
      co_await timeout(node.options.timing.stream_timeout, answer_request(node, caller, hello));
  if (caller.is_amid_message()) ++node.invalid_inputs;
  if (!hello.empty()) co_await serve_extension_channel(node, std::move(hello), std::move(caller));
}

task<> keep_exchanging(engine& node) {
  clock::duration pause(random_generator().below(node.options.timing.push_pull_interval.count()));
  for (;;) {
    co_await sleep_for(pause);
    std::optional<net::endpoint> peer;
    {
      const engine::access state = node.state();
      pause = exchange_interval(*state);
      const auto is_alive = [](const record& each) { return each.status == wire::state::alive; };
      for (const record* each : state->table.sample(1, state->random, is_alive))
        peer = each->place.to_endpoint();
      // Stale news of a member outlasts neither an exchange nor a suspicion by much.
      const clock::duration memory = std::max(node.options.reconnect_for.length(), 10 * pause);
      if (clock::now().time_since_epoch() > memory)
        state->table.forget_departed_before(clock::now() - memory);
    }
    if (peer) co_await exchange_in_background(node, *peer);
  }
}

task<> keep_reconnecting(engine& node) {
  for (;;) {
    co_await node.some_departed.wait();
    co_await sleep_for(2 * node.options.timing.probe_interval);
    std::optional<member> lost;
    {
      const engine::access state = node.state();
      node.some_departed.reset();
      const record* chosen = state->table.pick_lost(state->random);
      if (chosen && !state->is_leaving() &&
          clock::now() - chosen->departed_at < node.options.reconnect_for.length())
        lost = chosen->as_member();
    }
    // The ping names the member, so whoever has its address now is left alone.
    if (lost && co_await answers_ping(node, lost->name, lost->address))
      co_await exchange_in_background(node, lost->address);
  }
}

}  // namespace ringlet::gossip::detail
