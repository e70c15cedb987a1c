// What Serf puts inside memberlist's user messages, user state and meta.
#pragma once

#include <ringlet/gossip/serf.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ringlet::gossip::serf {

using lamport_time = std::uint64_t;

/// A member's word that it has joined or is about to leave, or an operator's that it is gone.
struct intent {
  std::string member;
  lamport_time time = 0;
  bool leaves = false;
};

struct timed_event {
  lamport_time time = 0;
  user_event event;
};

/// As much of a query as it takes to pass it on.
struct query {
  lamport_time time = 0;
  std::uint64_t id = 0;
  bool spreads = true;
};

/// The answer to a query, which its sender asks this node to deliver.
struct relay {
  std::string to;
  std::string payload;
};

/// What rides on a push/pull. Each clock is the next time that its owner would use.
struct state {
  lamport_time member_clock = 0;
  lamport_time event_clock = 0;
  lamport_time query_clock = 0;
  std::vector<intent> intents{};
  std::vector<timed_event> events{};
};

/// The first stands for a message that is malformed, or of no concern to this node.
using any_message = std::variant<std::monostate, intent, timed_event, query, relay, state>;

any_message decode(std::string_view bytes);

std::string encode(const intent& message);
std::string encode(const timed_event& message);
std::string encode(const state& message);
std::string encode(const serf_tags& tags);

}  // namespace ringlet::gossip::serf
