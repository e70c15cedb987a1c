#pragma once

#include <ringlet/broadcast.hpp>

#include <optional>
#include <string>
#include <vector>

namespace ringlet::gossip {

/// One of the keys that a member publishes.
struct state_entry {
  std::string owner;  ///< The member's name.
  std::string key;

  /// Empty in a change that deletes the key, as the owner's departure does too.
  std::optional<std::string> value;

  bool operator==(const state_entry&) const = default;
};

/// The keys of all members at one moment, and every change from that moment on.
struct state_subscription {
  std::vector<state_entry> entries;

  /// Of a key that changes quickly, values may be skipped. A reader that falls behind gets
  /// `errc::lagged`, and can subscribe again for a fresh start. It closes when the node stops.
  broadcast_receiver<state_entry> changes;
};

}  // namespace ringlet::gossip
