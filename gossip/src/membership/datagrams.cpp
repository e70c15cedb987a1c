#include <ringlet/sleep.hpp>

#include "extensions/port.hpp"
#include "membership/conversations.hpp"

#include <span>
#include <variant>

namespace ringlet::gossip::detail {
namespace {

/// Indirect pings that may be under way. More are dropped, as if they were lost.
constexpr std::size_t most_errands = 1024;

constexpr std::size_t datagrams_per_call = 32;

/// Handles the messages of one datagram. Each call says whether its message was valid.
struct dispatcher {
  net::endpoint reply_address(const wire::address& source) const noexcept {
    return source.empty() || source.port == 0 ? from : source.to_endpoint();
  }

  bool operator()(const wire::ping& ping) const {
    if (!ping.node.empty() && ping.node != node.options.name) return true;
    const net::endpoint to = reply_address(ping.source);
    const wire::ack ack{ping.number, extensions_version};
    // News that went to a stranger would be wasted.
    if (state.note_contact(ping.source_node, to, ping.extensions, now)) {
      state.mail.post_with_news(ack, to);
    } else {
      state.mail.post(ack, to);
    }
    return true;
  }

  bool operator()(const wire::indirect_ping& request) const {
    if (request.node.size() > longest_name) return false;
    net::endpoint target = request.target.to_endpoint();
    if (target.port() == 0) target = target.with_port(node.address.port);
    if (errands.size() < most_errands)
      errands.spawn(probe_for_another(
          node, {request.number, std::string(request.node), target, reply_address(request.source),
                 request.wants_nack, request.check_port}));
    return true;
  }

  bool operator()(const wire::ack& ack) const {
    node.replies.route(ack.number, {reply::kind::ack, from, ack.extensions});
    return true;
  }

  bool operator()(const wire::nack& nack) const {
    node.replies.route(nack.number,
                       {nack.refused ? reply::kind::refused_helper : reply::kind::nack, from});
    return true;
  }

  bool operator()(const wire::alive& news) const {
    const bool is_first_hand = news.place.port == from.port() && news.place.to_endpoint() == from;
    return state.hear(news, is_first_hand ? origin::subject : origin::hearsay, now);
  }

  template <std::derived_from<wire::accusation> Accusation>
  bool operator()(const Accusation& news) const {
    const bool is_valid = state.hear(news, now);
    if (is_valid) state.answer(news, from);
    return is_valid;
  }

  bool operator()(const wire::user& message) const {
    node.messages.offer(message_kind::datagram, message.payload);
    return true;
  }

  bool operator()(const wire::extension& /*for_after_the_lock*/) const { return true; }

  engine& node;
  membership& state;
  task_group& errands;
  const net::endpoint& from;
  clock::time_point now;
};

void handle(engine& node, task_group& errands, std::span<const net::datagram> arrived,
            wire::opened_datagram& opened) {
  const auto layers = node.layers();
  const clock::time_point now = clock::now();
  node.datagrams_received += arrived.size();
  for (const net::datagram& each : arrived) {
    layers->open_datagram(each.text(), opened);
    std::size_t invalid = opened.invalid;
    std::erase_if(opened.messages, [&](const wire::datagram_message& message) {
      const auto* news = std::get_if<wire::alive>(&message);
      return news && !node.accepts(*news);
    });
    {
      const engine::access state = node.state();
      const dispatcher dispatch{node, *state, errands, each.from, now};
      for (const wire::datagram_message& message : opened.messages)
        invalid += std::visit(dispatch, message) ? 0 : 1;
    }
    for (const wire::datagram_message& message : opened.messages)
      if (const auto* extended = std::get_if<wire::extension>(&message))
        invalid += deliver_extension_datagram(node, extended->payload, each.from) ? 0 : 1;
    if (invalid > 0) node.invalid_inputs += invalid;
  }
}

}  // namespace

task<> keep_receiving(engine& node, task_group& errands) {
  net::datagram_batch memory(datagrams_per_call);
  wire::opened_datagram opened;
  for (;;) {
    const auto arrived = co_await node.socket.receive_batch(memory);
    if (arrived) {
      handle(node, errands, *arrived, opened);
    } else {
      co_await sleep_for(node.options.timing.gossip_interval);  // It is closing, or out of memory.
    }
  }
}

task<> keep_sending(engine& node) {
  std::vector<letter> letters;
  std::vector<net::outgoing_datagram> datagrams;
  for (;;) {
    co_await node.letters_due.wait();
    {
      const engine::access state = node.state();
      state->mail.take_due(letters);
      // Not before the last have gone out, which a leave waits for.
      if (letters.empty()) node.letters_due.reset();
    }
    if (letters.empty()) continue;
    const auto layers = node.layers();
    for (letter& each : letters) {
      each.body = layers->seal_datagram(std::move(each.body), each.with_crc);
      for (const net::endpoint& to : each.to) datagrams.push_back({each.body, to});
    }
    node.datagrams_sent += datagrams.size();
    // One that cannot be sent, as to an address without a route, counts as lost.
    for (std::span rest(datagrams); !rest.empty();) {
      const io::send_result outcome = co_await node.socket.send_batch(rest);
      rest = rest.subspan(outcome ? rest.size() : outcome.sent() + 1);
    }
    letters.clear();
    datagrams.clear();
  }
}

task<> keep_gossiping(engine& node) {
  for (;;) {
    co_await node.gossip_due.wait();
    {
      const engine::access state = node.state();
      node.gossip_due.reset();
      if (!state->has_gossip()) continue;
      state->gossip();
    }
    co_await sleep_for(node.options.timing.gossip_interval);
  }
}

}  // namespace ringlet::gossip::detail
