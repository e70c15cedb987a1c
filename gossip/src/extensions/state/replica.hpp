#pragma once

#include "extensions/state/codec.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::detail::replication {

/// One member's keys as they were at one position, and the latest of its deletions.
class replica {
 public:
  replica() = default;
  replica(replica&&) noexcept = default;
  replica& operator=(replica&&) noexcept = default;
  ~replica() = default;

  /// Of the live keys.
  std::size_t weight() const noexcept { return weight_; }

  /// Zero for a key that is absent or deleted.
  std::size_t weight_of(std::string_view key) const {
    const std::optional<std::string_view> value = find(key);
    return value ? change{0, key, value}.weight() : 0;
  }

  std::optional<std::string_view> find(std::string_view key) const {
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? std::nullopt : view_of(found).value;
  }

  /// Calls `visit(key, value)` for the live keys, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, held] : by_key_)
      if (held.value) visit(key, *held.value);
  }

  /// Its version must be the highest so far.
  void put(const change& next) {
    const auto [place, is_new] = by_key_.try_emplace(std::string(next.key));
    if (!is_new) unlist(place);
    // Assigning to the old string would keep a buffer that nothing accounts for.
    std::optional<std::string> value(next.value);
    place->second.value.swap(value);
    place->second.version = next.version;
    by_version_.emplace(rank_of(next), place);
    (next.value ? weight_ : tombstone_weight_) += next.weight();
  }

  /// Keeping them in proportion to the live keys makes the whole state, which a copy from before
  /// the floor is sent, cost only a few times what that copy has missed.
  void drop_old_tombstones() {
    while (tombstone_weight_ > room_for_tombstones(weight_)) {
      const table::iterator oldest = by_version_.lower_bound(deleted)->second;
      floor = std::max(floor, oldest->second.version);
      unlist(oldest);
      by_key_.erase(oldest);
    }
  }

  /// The oldest first.
  std::vector<change> changes_after(std::uint64_t version) const {
    std::vector<change> all;
    const auto first_dead = by_version_.lower_bound(deleted);
    auto live = by_version_.upper_bound(version);
    auto dead = by_version_.upper_bound(deleted | version);
    while (live != first_dead || dead != by_version_.end()) {
      const bool is_live_older = dead == by_version_.end() ||
                                 (live != first_dead && (deleted | live->first) < dead->first);
      all.push_back(view_of((is_live_older ? live++ : dead++)->second));
    }
    return all;
  }

  position at;
  std::uint64_t floor = 0;  ///< Deletions up to this version may have been forgotten.

 private:
  struct cell {
    std::uint64_t version = 0;
    std::optional<std::string> value;
  };
  using table = std::map<std::string, cell, std::less<>>;

  /// This bit puts the tombstones after the live keys, so that one index serves both.
  static constexpr std::uint64_t deleted = highest_number + 1;

  static std::uint64_t rank_of(const change& each) noexcept {
    return each.value ? each.version : deleted | each.version;
  }

  static change view_of(table::const_iterator place) noexcept {
    return {place->second.version, place->first, place->second.value};
  }

  void unlist(table::const_iterator place) {
    const change old = view_of(place);
    by_version_.erase(rank_of(old));
    (old.value ? weight_ : tombstone_weight_) -= old.weight();
  }

  table by_key_;
  std::map<std::uint64_t, table::iterator> by_version_;
  std::size_t weight_ = 0;
  std::size_t tombstone_weight_ = 0;
};

}  // namespace ringlet::gossip::detail::replication
