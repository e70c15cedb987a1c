// Failure detection: SWIM's probes with Lifeguard, and a short cut for a process that has crashed.
#include <ringlet/interval.hpp>
#include <ringlet/select.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/when_any.hpp>

#include "membership/connection.hpp"
#include "membership/conversations.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace ringlet::gossip::detail {
namespace {

using ticket = reply_router::ticket;

/// When a port refuses, this many indirect pings go out, and one ack proves the member alive. So
/// neither loss nor a firewall that stops most members can fake a crash.
constexpr std::size_t pings_before_verdict = 16;

/// Of the members that are asked to try the port too, so many must find it closed.
constexpr std::size_t witnesses_asked = 4;
constexpr std::size_t witnesses_needed = 2;

/// A member as it was when its probe began.
struct probed_member {
  std::string name;
  wire::address place;
  std::uint32_t incarnation;
  bool takes_stream_pings;
};

/// Empty once the deadline has passed. Cancelling it consumes nothing.
task<std::optional<reply>> next_reply(const ticket& pinged, clock::time_point deadline) {
  const auto news = co_await select(pinged.replies.receive(), sleep_until(deadline));
  const result<reply> next = news.index() == 0 ? std::get<0>(news) : pinged.replies.try_receive();
  co_return next ? std::optional(*next) : std::nullopt;
}

/// Pings over TCP, and passes an ack or a refusal on as a reply. It ends only by being cancelled.
task<> knock(engine& node, std::string_view name, net::endpoint at, std::uint32_t number) {
  {
    result<connection> peer = co_await connection::open(node, at);
    if (peer.error() == std::errc::connection_refused)
      node.replies.route(number, {reply::kind::refused_us});
    if (peer && co_await peer->ask<wire::ack>(node.ping_for(name, number)))
      node.replies.route(number, {reply::kind::ack});
  }
  co_await sleep_for(delay::forever());
}

/// One member's probe, from the first ping to the verdict.
class probe {
 public:
  probe(engine& node, membership& state, const record& target)
      : node_(node),
        target_{std::string(target.name), target.place, target.incarnation,
                target.knows(record::feature::stream_pings)},
        pinged_(node.replies),
        began_(clock::now()),
        deadline_(began_ + (state.timing.probe_interval * (state.health() + 1))) {
    const net::endpoint at = target.place.to_endpoint();
    if (target.status == wire::state::suspect)
      state.mail.post(wire::suspect{{target.incarnation, target.name, node.options.name}}, at);
    state.mail.post_with_news(node.ping_for(target.name, pinged_.number), at);
  }

  task<> run() {
    const net::endpoint at = target_.place.to_endpoint();
    const auto direct = co_await next_reply(pinged_, began_ + node_.options.timing.probe_timeout);
    if (direct && direct->what == reply::kind::ack) {
      const engine::access state = node_.state();
      state->note_contact(target_.name, at, direct->extensions, began_);
      state->adjust_health(-1);
      co_return;
    }
    ask_others();
    if (target_.takes_stream_pings) {
      co_await when_any(reach_verdict(), knock(node_, target_.name, at, pinged_.number));
    } else {
      co_await reach_verdict();
    }
  }

 private:
  task<> reach_verdict() {
    for (;;) {
      const auto news = co_await next_reply(pinged_, std::min(deadline_, hearing_ends_));
      if (!news && hearing_ends_ <= deadline_) {
        hearing_ends_ = clock::time_point::max();
        // Past the deadline this node was stalled, and an ack may be waiting in its socket.
        if (witnesses_.size() < witnesses_needed_ || clock::now() > deadline_) continue;
        node_.state()->declare_crashed(target_.name, target_.incarnation, clock::now());
        co_return;
      }
      if (!news) break;
      if (news->what == reply::kind::ack) {
        node_.state()->adjust_health(-1);
        co_return;
      }
      if (news->what == reply::kind::nack) --nacks_missing_;
      if (news->what == reply::kind::refused_helper) witnesses_.insert(news->from);
      if (news->what == reply::kind::refused_us) call_witnesses();
    }
    const engine::access state = node_.state();
    state->adjust_health(expects_nacks_ ? std::max(nacks_missing_, 0) : 1);
    state->accuse(target_.name, target_.incarnation, clock::now());
  }

  std::vector<const record*> helpers(membership& state, std::size_t count,
                                     std::uint8_t least_extensions = 0) const {
    return state.table.sample(count, state.random, [&](const record& each) {
      return each.status == wire::state::alive && each.name != target_.name &&
             each.extensions >= least_extensions;
    });
  }

  void ask(membership& state, const record& helper, bool wants_nack, bool check_port) const {
    state.mail.post_with_news(
        wire::indirect_ping{pinged_.number, target_.place, target_.name, wants_nack, node_.address,
                            node_.options.name, check_port},
        helper.place.to_endpoint());
  }

  void ask_others() {
    const engine::access state = node_.state();
    for (const record* each : helpers(*state, state->timing.indirect_checks)) {
      nacks_missing_ += each->knows(record::feature::nacks) ? 1 : 0;
      ask(*state, *each, each->knows(record::feature::nacks), false);
    }
    expects_nacks_ = nacks_missing_ > 0;
  }

  void call_witnesses() {
    const engine::access state = node_.state();
    const std::vector<const record*> witnesses = helpers(*state, witnesses_asked, 1);
    if (witnesses.empty()) return;
    for (const record* each : witnesses) ask(*state, *each, false, true);
    const std::vector<const record*> others = helpers(*state, pings_before_verdict);
    for (std::size_t i = 0; i < pings_before_verdict; ++i)
      ask(*state, *others[i % others.size()], false, false);

    witnesses_needed_ = std::min(witnesses_needed, witnesses.size());
    // The answers take two round trips, and the refusal took one.
    const clock::time_point now = clock::now();
    const clock::duration timeout = state->timing.probe_timeout;
    hearing_ends_ = now + std::max(timeout * 2 / 5, 4 * (now - began_ - timeout));
  }

  engine& node_;
  const probed_member target_;
  const ticket pinged_;
  const clock::time_point began_;
  const clock::time_point deadline_;

  bool expects_nacks_ = false;
  int nacks_missing_ = 0;
  std::set<net::endpoint> witnesses_;
  std::size_t witnesses_needed_ = 0;
  clock::time_point hearing_ends_ = clock::time_point::max();
};

task<> relay_replies(engine& node, const favour& asked, const ticket& pinged) {
  const clock::duration timeout = node.options.timing.probe_timeout;
  const clock::time_point deadline = clock::now() + timeout;
  // A nack at the deadline itself would come too late to count.
  clock::time_point nack_at = asked.wants_nack ? deadline - (timeout / 5) : deadline;
  for (;;) {
    const std::optional<reply> news = co_await next_reply(pinged, nack_at);
    if (!news && std::exchange(nack_at, deadline) == deadline) co_return;
    const engine::access state = node.state();
    if (news && news->what == reply::kind::ack) {
      state->mail.post_with_news(wire::ack{asked.number}, asked.requester);
      co_return;
    }
    if (!news || news->what == reply::kind::refused_us)
      state->mail.post_with_news(wire::nack{asked.number, news.has_value()}, asked.requester);
  }
}

}  // namespace

task<> probe_for_another(engine& node, favour asked) {
  const ticket pinged(node.replies);
  node.state()->mail.post(node.ping_for(asked.target_name, pinged.number), asked.target);
  if (asked.check_port) {
    co_await when_any(relay_replies(node, asked, pinged),
                      knock(node, asked.target_name, asked.target, pinged.number));
  } else {
    co_await relay_replies(node, asked, pinged);
  }
}

task<bool> answers_ping(engine& node, std::string name, net::endpoint at) {
  const ticket pinged(node.replies);
  node.state()->mail.post(node.ping_for(name, pinged.number), at);
  const auto news = co_await next_reply(pinged, clock::now() + node.options.timing.probe_timeout);
  co_return news && news->what == reply::kind::ack;
}

task<> keep_probing(engine& node) {
  const clock::duration period = node.options.timing.probe_interval;
  const clock::duration phase(random_generator().below(period.count()));
  for (interval ticks(clock::now() + phase, period);;) {
    co_await ticks.next();
    std::optional<probe> current;
    {
      const engine::access state = node.state();
      const auto round = static_cast<std::uint64_t>(clock::wall_time().time_since_epoch() / period);
      const record* target = state->table.probe_target(round);
      if (!target || state->is_leaving()) continue;
      state->recheck_a_suspicion();
      current.emplace(node, *state, *target);
    }
    co_await current->run();
  }
}

task<> keep_judging(engine& node) {
  for (clock::time_point next = clock::time_point::max();;) {
    static_cast<void>(co_await select(node.deadline_moved.wait(), sleep_until(next)));
    const engine::access state = node.state();
    node.deadline_moved.reset();
    state->expire_suspicions(clock::now());
    next = state->next_deadline();
  }
}

}  // namespace ringlet::gossip::detail
