#pragma once

#include <ringlet/gossip/options.hpp>
#include <ringlet/random.hpp>

#include "membership/roster.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace ringlet::gossip::detail {

/// Entries for an exchange of members, with the text that they refer to.
struct table_copy {
  std::vector<wire::entry> entries;
  std::vector<char> text;
};

struct peer_change {
  std::string name;
  bool is_present;
};

/// The members that live, in ring order, and those that have departed, from the oldest. The second
/// are remembered for long: so that stale news cannot revive them, and to find them after a
/// partition.
class member_table {
 public:
  static constexpr std::size_t most_live = 16384;
  static constexpr std::size_t most_departed = 4096;

  explicit member_table(std::string_view own_name)
      : self(live.add(own_name, ring_rank(own_name))) {}

  /// Each takes the record from the other list, or makes one.
  record& admit(std::string_view name);
  record& bury(std::string_view name, clock::time_point now);

  /// A peer is another live member that has announced ringlet's extensions.
  bool is_peer(const record& listed) const noexcept {
    return listed.extensions > 0 && &listed != &self;
  }
  std::size_t peer_count() const noexcept { return peer_count_; }

  /// For a live member.
  void set_extensions(record& of, std::uint8_t version);

  void forget_departed_before(clock::time_point time);

  /// Whom to probe in a round. If all members agree on the round and on the table, each is probed
  /// once in it, so no crash goes unnoticed by bad luck. Null if there is no other.
  const record* probe_target(std::uint64_t round) const noexcept;

  /// Up to `count` other live members that `is_eligible`, in random order.
  std::vector<const record*> sample(std::size_t count, random_generator& random,
                                    const std::function<bool(const record&)>& is_eligible) const;

  /// A member that failed and might be worth a try, or null. Of all the members that ask at one
  /// time, only a few get one.
  const record* pick_lost(random_generator& random) const;

  /// The live ones, sorted by name.
  std::vector<member> members() const;

  /// The live members, and those that departed after `since`.
  table_copy copy(clock::time_point since) const;

  /// Whether all of them and all of `theirs` speak versions that every live one understands.
  bool is_compatible_with(const std::vector<wire::entry>& theirs) const;

  roster live;
  roster departed;
  record& self;
  std::vector<peer_change> peer_changes;  ///< For the extensions to take.

 private:
  std::size_t peer_count_ = 0;
  std::uint64_t departures_ = 0;
};

}  // namespace ringlet::gossip::detail
