#pragma once

#include <ringlet/gossip/aggregate.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace test {

/// Whether `seen` has settled on the aggregate of `values`; or, if there are none, is empty.
inline bool is_aggregate_of(const std::vector<double>& values,
                            const ringlet::gossip::estimate& seen) {
  if (values.empty()) return seen.count == 0 && seen.sum == 0 && seen.maximum == 0;
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double tolerance = (1e-6 * std::abs(sum)) + (1e-11 * std::max(-lowest, highest));
  return seen.is_settled && seen.count == values.size() && std::abs(seen.sum - sum) <= tolerance &&
         std::abs((seen.average * static_cast<double>(seen.count)) - sum) <= tolerance &&
         seen.minimum == lowest && seen.maximum == highest;
}

}  // namespace test
