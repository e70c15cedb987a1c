// The fields of the extensions' messages: numbers in LEB128, and bytes after their length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ringlet::gossip::detail {

inline void put_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

inline void put_bytes(std::string& out, std::string_view bytes) {
  put_number(out, bytes.size());
  out += bytes;
}

/// Eight bytes, the lowest first: for hashes and other numbers that use all their bits.
inline void put_word(std::string& out, std::uint64_t word) {
  for (int shift = 0; shift < 64; shift += 8) out += static_cast<char>(word >> shift);
}

/// After a failure every field is zero or empty, so a caller checks once, before it acts.
class field_reader {
 public:
  explicit field_reader(std::string_view message) noexcept : rest_(message) {}

  std::uint64_t number(std::uint64_t highest = UINT64_MAX) noexcept {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      if (shift == 63 && byte > 1) break;
      value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80 && value <= highest) return value;
      if (byte < 0x80) break;
    }
    fail();
    return 0;
  }

  std::string_view bytes(std::size_t longest) noexcept { return take(number(longest)); }

  std::uint64_t word() noexcept {
    std::uint64_t value = 0;
    int shift = 0;
    for (const char c : take(8)) {
      value |= std::uint64_t{static_cast<std::uint8_t>(c)} << shift;
      shift += 8;
    }
    return value;
  }

  std::string_view rest() noexcept { return take(rest_.size()); }

  bool has_more() const noexcept { return !rest_.empty(); }
  bool is_good() const noexcept { return is_good_; }

  void fail() noexcept {
    is_good_ = false;
    rest_ = {};
  }

 private:
  std::string_view take(std::size_t count) noexcept {
    if (count > rest_.size()) fail();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool is_good_ = true;
};

}  // namespace ringlet::gossip::detail
