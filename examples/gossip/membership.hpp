// An example's place in a cluster, of memberlist or of Serf.
#pragma once

#include <ringlet/gossip/node.hpp>
#include <ringlet/gossip/serf.hpp>

#include "flags.hpp"
#include "output.hpp"

#include <string>
#include <utility>
#include <variant>

namespace examples {

/// What the examples broadcast on, so that they hear each other.
inline constexpr const char* message_topic = "messages";

/// Its awaitables are cancelled like those of a node, and throw `std::system_error`.
class membership {
 public:
  static ringlet::task<membership> start(const gossip_flags& flags);

  /// Joins the seeds that the flags name, if any.
  ringlet::task<> join(const gossip_flags& flags);
  ringlet::task<> leave();

  ringlet::gossip::node& node();

  /// Null unless it is in Serf mode.
  ringlet::gossip::serf_node* serf() { return std::get_if<ringlet::gossip::serf_node>(&node_); }

 private:
  using either_node = std::variant<ringlet::gossip::node, ringlet::gossip::serf_node>;
  explicit membership(either_node started) : node_(std::move(started)) {}

  either_node node_;
};

/// These print until the node stops. Cancelling them may lose one event.
ringlet::task<> print_member_events(ringlet::gossip::subscription watched, output& out);
ringlet::task<> print_messages(membership& cluster, output& out);

/// The same for the broadcasts of all members but `self`.
ringlet::task<> print_broadcasts(ringlet::gossip::topic_reader reader, std::string self,
                                 output& out);

}  // namespace examples
