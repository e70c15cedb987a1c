#pragma once

#include <charconv>
#include <concepts>
#include <memory>
#include <optional>
#include <string_view>

namespace ringlet::net {

/// Nothing unless all of `text` is digits, and the number fits.
template <std::unsigned_integral Number>
std::optional<Number> whole_decimal(std::string_view text) {
  Number number = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

}  // namespace ringlet::net
