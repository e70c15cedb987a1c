#pragma once

#include <ringlet/net/endpoint.hpp>

#include <cstdint>
#include <string>

namespace ringlet::gossip {

/// What a node knows of one member. The name and the meta are any bytes that their owner chose.
struct member {
  std::string name;
  net::endpoint address;
  std::string meta;

  /// It has missed a probe, and will be reported as failed unless it answers the accusation.
  bool is_suspect = false;

  bool operator==(const member&) const = default;
};

enum class change : std::uint8_t {
  joined,
  updated,  ///< Its meta has changed.
  left,     ///< It said so.
  failed,   ///< It stopped answering. It joins again if it turns out to be alive.

  /// Another node claims the name of a live member, and is ignored. The subject is the claimant.
  conflict,
};

struct member_event {
  change kind;
  member subject;
};

enum class message_kind : std::uint8_t {
  datagram,    ///< From `send` or `queue_broadcast`: the protocol does not tell them apart.
  stream,      ///< From `send_reliable`.
  state,       ///< What a peer's `local_state` returned, in a periodic exchange.
  join_state,  ///< The same in a join.
};

/// What another member's application sent. The protocol does not name the sender.
struct message {
  message_kind kind;
  std::string payload;
};

}  // namespace ringlet::gossip
