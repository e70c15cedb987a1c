#pragma once

#include <cstddef>

namespace ringlet::gossip {

/// An estimate over the members that have set a value of one name. With none, all are zero.
struct estimate {
  double average = 0;
  double sum = 0;
  std::size_t count = 0;
  double minimum = 0;
  double maximum = 0;

  /// It has stopped changing, and this member's neighbours agree with it.
  bool is_settled = false;
};

}  // namespace ringlet::gossip
