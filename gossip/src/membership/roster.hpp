#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/gossip/member.hpp>

#include "wire/messages.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ringlet::gossip::detail {

inline member member_in(const wire::alive& news, bool is_suspect = false) {
  return {std::string(news.node), news.place.to_endpoint(), std::string(news.meta), is_suspect};
}

/// What is on record about one name.
struct record {
  wire::alive as_alive() const noexcept {
    return {incarnation, name, place, meta, speaks, extensions};
  }
  member as_member() const { return member_in(as_alive(), status == wire::state::suspect); }

  /// Protocol versions bring TCP pings, nacks and the CRC, in this order.
  enum class feature : std::uint8_t { stream_pings = 3, nacks, crc };
  bool knows(feature wanted) const noexcept { return speaks[1] >= static_cast<int>(wanted); }

  std::string_view name;  ///< The roster's.
  std::string meta;
  std::uint64_t rank = 0;  ///< The roster's.

  /// Until then, its word that another is dead counts only as a suspicion.
  clock::time_point doubted_until;

  // For a member that has departed.
  clock::time_point departed_at;
  clock::time_point challenged_at;

  std::uint32_t incarnation = 0;
  wire::address place;  ///< Empty for one that was never seen alive.
  wire::versions speaks{};
  wire::state status = wire::state::alive;
  std::uint8_t extensions = 0;
};

/// Records by name, and in the order of a rank that each is given. They never move in memory.
class roster {
 public:
  std::size_t size() const noexcept { return order_.size(); }
  record& operator[](std::size_t place) const noexcept { return *order_[place].entry; }
  std::size_t place_of(const record& listed) const noexcept;

  /// Null if there is none.
  record* find(std::string_view name) noexcept {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &found->second;
  }

  const record* find(std::string_view name) const noexcept {
    return const_cast<roster*>(this)->find(name);
  }

  /// The name must be new.
  record& add(std::string_view name, std::uint64_t rank);
  void erase(record& listed);
  void transfer(record& listed, roster& to, std::uint64_t new_rank);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const position& each : order_) visit(*each.entry);
  }

 private:
  struct name_hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using table = std::unordered_map<std::string, record, name_hash, std::equal_to<>>;

  struct position {
    std::uint64_t rank;
    record* entry;
  };

  void list(record& added, std::uint64_t rank);
  table::node_type take(record& listed);

  table by_name_;
  std::vector<position> order_;
};

/// A place on a ring that every member agrees on, and that has nothing to do with racks or ages.
std::uint64_t ring_rank(std::string_view name) noexcept;

}  // namespace ringlet::gossip::detail
