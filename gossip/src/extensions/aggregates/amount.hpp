#pragma once

#include <cmath>

namespace ringlet::gossip::detail {

/// A number with 128 bits on either side of the point. Adding is exact, so a running sum loses
/// nothing however long it runs, or however large the values that it once carried.
class amount {
 public:
  constexpr amount() noexcept = default;
  constexpr amount(__uint128_t whole, __uint128_t fraction) noexcept
      : whole_(whole), fraction_(fraction) {}

  /// `number` is smaller than 2^127, and is rounded towards zero.
  static amount of(double number) noexcept {
    const double size = std::abs(number);
    const double whole = std::trunc(size);
    const amount exact(static_cast<__uint128_t>(whole),
                       static_cast<__uint128_t>((size - whole) * 0x1p128));
    return number < 0 ? -exact : exact;
  }

  double to_double() const noexcept {
    const amount size = magnitude();
    const double near =
        static_cast<double>(size.whole_) + (static_cast<double>(size.fraction_) * 0x1p-128);
    return is_negative() ? -near : near;
  }

  bool is_negative() const noexcept { return (whole_ >> 127) != 0; }
  amount magnitude() const noexcept { return is_negative() ? -*this : *this; }
  __uint128_t whole() const noexcept { return whole_; }
  __uint128_t fraction() const noexcept { return fraction_; }

  amount operator+(const amount& other) const noexcept {
    const __uint128_t fraction = fraction_ + other.fraction_;
    return {whole_ + other.whole_ + (fraction < fraction_ ? 1 : 0), fraction};
  }

  amount operator-() const noexcept { return amount(~whole_, ~fraction_) + amount(0, 1); }
  bool operator==(const amount&) const = default;

 private:
  __uint128_t whole_ = 0;
  __uint128_t fraction_ = 0;
};

/// What push-sum moves. Every member puts in a weight of one; one that has a value also puts in
/// that, and one holder.
struct mass {
  amount sum, holders, weight;

  mass operator+(const mass& other) const noexcept {
    return {sum + other.sum, holders + other.holders, weight + other.weight};
  }

  mass operator-(const mass& other) const noexcept {
    return *this + mass{-other.sum, -other.holders, -other.weight};
  }

  mass times(double factor) const noexcept {
    const auto scale = [&](const amount& each) { return amount::of(each.to_double() * factor); };
    return {scale(sum), scale(holders), scale(weight)};
  }

  bool operator==(const mass&) const = default;
};

}  // namespace ringlet::gossip::detail
