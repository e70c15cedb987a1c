#pragma once

#include <ringlet/detail/compiler.hpp>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>

namespace ringlet {

/// Fast random numbers (SplitMix64) that are not for secrets. Unlike the standard distributions,
/// these give the same series for a seed with every compiler.
class random_generator {
 public:
  using result_type = std::uint64_t;

  /// Seeded by the runtime: by the kernel, or in a simulation by its seed.
  random_generator() noexcept;
  constexpr explicit random_generator(std::uint64_t seed) noexcept : state_(seed) {}

  static constexpr std::uint64_t min() noexcept { return 0; }
  static constexpr std::uint64_t max() noexcept { return UINT64_MAX; }

  constexpr std::uint64_t operator()() noexcept {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// From zero to `bound - 1`, and zero if that is none.
  constexpr std::uint64_t below(std::uint64_t bound) noexcept {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>((*this)()) * bound) >> 64);
  }

  /// At least 0 and less than 1.
  constexpr double fraction() noexcept { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

  constexpr bool chance(double probability) noexcept {
    return probability > 0 && fraction() < probability;
  }

  template <class Range>
  constexpr void shuffle(Range&& items) {
    using std::swap;
    for (std::size_t left = std::size(items); left > 1; --left)
      swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace ringlet
