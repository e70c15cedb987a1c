// Integers as Redis writes and reads them.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace kv {

/// Only the form that `decimal` writes: no plus, no spaces, no leading zeros and no `-0`.
inline std::optional<std::int64_t> parse_integer(std::string_view text) noexcept {
  if ((text.size() > 1 && text[0] == '0') || text.starts_with("-0")) return std::nullopt;
  std::int64_t number = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

class decimal {
 public:
  explicit decimal(std::int64_t number) noexcept
      : size_(std::to_chars(digits_.begin(), digits_.end(), number).ptr - digits_.begin()) {}

  std::string_view text() const noexcept { return {digits_.data(), size_}; }

 private:
  std::array<char, 20> digits_{};
  std::size_t size_;
};

}  // namespace kv
