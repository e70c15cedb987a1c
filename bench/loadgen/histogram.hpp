#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>

namespace loadgen {

/// A log-linear histogram of durations, accurate to within 1%.
class histogram {
 public:
  void add(std::chrono::nanoseconds duration) {
    const auto ns = static_cast<std::uint64_t>(duration.count());
    const int shift = std::max(0, 63 - std::countl_zero(ns) - precision_bits);
    ++buckets_[first_bucket(shift) + (ns >> shift)];
    ++count_;
  }

  double percentile_us(double percent) const {
    if (count_ == 0) return 0;
    const double exact_rank = std::ceil(static_cast<double>(count_) * percent / 100);
    const auto rank = std::clamp<std::uint64_t>(static_cast<std::uint64_t>(exact_rank), 1, count_);
    std::uint64_t bucket = 0;
    for (std::uint64_t seen = buckets_[0]; seen < rank;) seen += buckets_[++bucket];
    const int shift = std::max(0, static_cast<int>(bucket >> precision_bits) - 1);
    return std::ldexp(static_cast<double>(bucket - first_bucket(shift)) + 0.5, shift) / 1000;
  }

 private:
  static constexpr int precision_bits = 6;

  static std::uint64_t first_bucket(int shift) {
    return static_cast<std::uint64_t>(shift) << precision_bits;
  }

  std::array<std::uint64_t, 64 << precision_bits> buckets_{};
  std::uint64_t count_ = 0;
};

}  // namespace loadgen
