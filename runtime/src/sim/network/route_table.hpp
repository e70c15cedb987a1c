#pragma once

#include "sim/network/address.hpp"
#include "sim/network/link_table.hpp"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace ringlet::detail::inet {

/// Which node has an address. It is asked for every datagram, and so is one flat array: a look-up
/// misses the cache once, and not three times as in a `std::unordered_map`.
class route_table {
 public:
  /// The address must be new.
  void add(ip_address ip, node_id owner) {
    if (2 * ++count_ > entries_.size())
      for (const entry& each : std::exchange(entries_, std::vector<entry>(2 * entries_.size())))
        if (each.owner != nowhere) entries_[place_of(each.ip)] = each;
    entries_[place_of(ip)] = {ip, owner};
  }

  /// `nowhere` if none has.
  node_id owner_of(ip_address ip) const noexcept { return entries_[place_of(ip)].owner; }

 private:
  struct entry {
    ip_address ip;
    node_id owner = nowhere;
  };

  /// Where it is, or else would be put.
  std::size_t place_of(ip_address ip) const noexcept {
    const std::size_t mask = entries_.size() - 1;
    std::size_t place = ((ip_address::hash()(ip) * 0x9e3779b97f4a7c15) >> 32) & mask;
    while (entries_[place].owner != nowhere && entries_[place].ip != ip) place = (place + 1) & mask;
    return place;
  }

  std::vector<entry> entries_ = std::vector<entry>(8);  ///< A power of two, at most half full.
  std::size_t count_ = 0;
};

}  // namespace ringlet::detail::inet
