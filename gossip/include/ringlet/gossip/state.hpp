#pragma once

#include <ringlet/gossip/reader.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace ringlet::gossip {

/// In bytes. A key weighs its own length, its value's, and `key_overhead`.
struct state_limits {
  static constexpr std::size_t longest_key = 255;
  static constexpr std::size_t longest_value = std::size_t{4} << 20;
  static constexpr std::size_t key_overhead = 200;
  static constexpr std::size_t per_member = std::size_t{32} << 20;
  static constexpr std::size_t in_all = std::size_t{1} << 30;
  static constexpr std::size_t unread_changes = std::size_t{64} << 20;
};

/// One of the keys that a member publishes.
struct state_entry {
  std::string owner;  ///< The member's name.
  std::string key;

  /// Empty in a change that deletes the key, as the owner's departure does too.
  std::optional<std::string> value;

  bool operator==(const state_entry&) const = default;
};

/// Of another member's key that changes quickly, values may be skipped. One that falls behind by
/// `state_limits::unread_changes` gets `errc::lagged`, and can watch again for a fresh start.
using state_reader = reader<state_entry>;

/// The keys of all members at one moment, and every change from that moment on.
struct state_subscription {
  std::vector<state_entry> entries;  ///< Sorted by owner, and then by key.
  state_reader changes;
};

}  // namespace ringlet::gossip
