#include "membership.hpp"

#include <ringlet/net/resolve.hpp>

#include <string>
#include <system_error>

namespace examples {
namespace {

namespace gossip = ringlet::gossip;
using ringlet::result;
using ringlet::task;

task<ringlet::net::endpoint> look_up(std::string flag, std::string address) {
  const auto found = co_await ringlet::net::resolve(address);
  if (!found) throw std::system_error(found.error(), flag + ' ' + address);
  co_return found->front();
}

template <class Node>
Node running(result<Node> started, const gossip_flags& flags) {
  if (started) return std::move(*started);
  std::string what = "cannot start on " + flags.bind;
  if (started.error() == gossip::gossip_errc::needs_key)
    what += " without --key-file or --plaintext";
  if (started.error() == gossip::gossip_errc::needs_address) what += " without --advertise";
  if (started.error() == gossip::gossip_errc::meta_too_long) what += " with these tags";
  throw std::system_error(started.error(), what);
}

task<> print_event(const gossip::member_event& event, output& out) {
  const gossip::member& subject = event.subject;
  switch (event.kind) {
    case gossip::change::joined:
      return out.member("join", subject);
    case gossip::change::updated:
      return out.member("update", subject);
    case gossip::change::left:
      return out.member("leave", subject);
    case gossip::change::failed:
      return out.member("fail", subject);
    case gossip::change::conflict:
      break;
  }
  return out.error(subject.address.to_string() + " claims the name of the live member " +
                   subject.name);
}

// A memberlist application's push/pull state is not addressed to anybody.
bool is_for_people(const gossip::message& received) {
  return received.kind == gossip::message_kind::datagram ||
         received.kind == gossip::message_kind::stream;
}
bool is_for_people(const gossip::user_event&) { return true; }

template <class Node>
task<> print_inbox(Node& node, output& out) {
  for (;;) {
    const auto next = co_await node.receive();
    if (next.error() == ringlet::errc::lagged) {
      co_await out.error(
          "some messages were dropped, because they came faster than they were read");
    } else if (!next) {
      co_return;
    } else if (is_for_people(*next)) {
      co_await out.message(*next);
    }
  }
}

}  // namespace

task<membership> membership::start(const gossip_flags& flags) {
  gossip::node_options options = flags.node;
  options.bind = co_await look_up("--bind", flags.bind);
  if (!flags.advertise.empty())
    options.advertise = co_await look_up("--advertise", flags.advertise);

  if (flags.serf)
    co_return membership(running(co_await gossip::serf_node::start(options, flags.tags), flags));
  co_return membership(running(co_await gossip::node::start(options), flags));
}

task<> membership::join(const gossip_flags& flags) {
  if (flags.seeds.empty()) co_return;
  const auto begin = [&](auto& node) { return node.join(flags.seeds, flags.join_timeout); };
  const result<std::size_t> joined = co_await std::visit(begin, node_);

  // So every member can be given the same seed, the seed itself too.
  if (joined || joined.error() == gossip::gossip_errc::no_seeds) co_return;
  std::string what = "cannot join";
  for (const std::string& seed : flags.seeds) what += ' ' + seed;
  throw std::system_error(joined.error(), what);
}

task<> membership::leave() {
  return std::visit([](auto& node) { return node.leave(); }, node_);
}

gossip::node& membership::node() { return serf() ? serf()->base() : std::get<gossip::node>(node_); }

task<> print_member_events(gossip::subscription watched, output& out) {
  for (const gossip::member& each : watched.members) co_await out.member("join", each);
  for (;;) {
    const result<gossip::member_event> next = co_await watched.events.receive();
    if (next) {
      co_await print_event(*next, out);
    } else if (next.error() == ringlet::errc::lagged) {
      co_await out.error("some changes of members were missed: ask for 'members'");
    } else {
      co_return;
    }
  }
}

task<> print_messages(membership& cluster, output& out) {
  return cluster.serf() ? print_inbox(*cluster.serf(), out) : print_inbox(cluster.node(), out);
}

task<> print_broadcasts(gossip::topic_reader reader, std::string self, output& out) {
  for (;;) {
    const result<gossip::topic_message> next = co_await reader.receive();
    if (next.error() == ringlet::errc::lagged) {
      co_await out.error("some broadcasts were missed for good");
    } else if (!next) {
      co_return;
    } else if (next->sender != self) {
      co_await out.message(*next);
    }
  }
}

}  // namespace examples
