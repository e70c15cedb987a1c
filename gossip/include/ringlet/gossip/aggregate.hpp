#pragma once

#include <cstddef>

namespace ringlet::gossip {

inline constexpr std::size_t most_aggregates = 64;  ///< In the whole cluster.
inline constexpr std::size_t longest_aggregate_name = 255;
inline constexpr double largest_aggregate_value = 1e24;  ///< Of either sign.

/// An estimate over the members that have set a value of one name. With none, all are zero.
struct estimate {
  double average = 0;
  double sum = 0;
  std::size_t count = 0;
  double minimum = 0;
  double maximum = 0;

  /// It has stopped changing, and this member's neighbours agree with it. A change elsewhere
  /// takes a moment to show here. It is false while no member is known to have a value.
  bool is_settled = false;
};

}  // namespace ringlet::gossip
