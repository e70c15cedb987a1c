#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/random.hpp>

#include <algorithm>
#include <chrono>
#include <vector>

namespace bench {

/// When each member starts: the first at once, and the others at random within a second, in order.
/// Members that started together would gossip in lockstep, which separate hosts do not.
inline std::vector<ringlet::clock::duration> starting_moments(int members) {
  constexpr ringlet::clock::duration spread = std::chrono::seconds(1);
  ringlet::random_generator random;
  std::vector<ringlet::clock::duration> moments(members);
  for (int i = 1; i < members; ++i)
    moments[i] = ringlet::clock::duration(random.below(spread.count()));
  std::ranges::sort(moments);
  return moments;
}

}  // namespace bench
