#pragma once

#include <ringlet/net/error.hpp>
#include <ringlet/result.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace ringlet::net {

/// The longest line or delimited message, and the longest frame or exact read, unless a call says
/// otherwise.
inline constexpr std::size_t default_line_limit = std::size_t{64} << 10;
inline constexpr std::size_t default_frame_limit = std::size_t{16} << 20;

/// A frame is its payload's length, as an unsigned number, and then the payload.
struct frame_format {
  /// The prefix for a payload of `length` bytes.
  result<std::string> encode(std::size_t length) const;

  /// The same into `prefix_size` bytes of the caller's. The format must admit the length.
  void encode_into(char* prefix, std::size_t length) const noexcept;

  /// The payload's length, from the `prefix_size` bytes of a prefix.
  result<std::size_t> decode(std::string_view prefix) const;

  bool is_valid() const noexcept { return prefix_size >= 1 && prefix_size <= 8; }

  /// Whether it is valid, and a payload of `length` bytes fits both its limit and its prefix.
  bool admits(std::size_t length) const noexcept {
    return is_valid() && length <= limit &&
           std::cmp_less_equal(std::bit_width(length), 8 * prefix_size);
  }

  std::size_t prefix_size = 4;  ///< From 1 to 8.
  std::endian order = std::endian::big;
  std::size_t limit = default_frame_limit;  ///< For the payload.
};

inline void frame_format::encode_into(char* prefix, std::size_t length) const noexcept {
  for (std::size_t index = 0; index < prefix_size; ++index, length >>= 8)
    prefix[order == std::endian::big ? prefix_size - 1 - index : index] = static_cast<char>(length);
}

inline result<std::size_t> frame_format::decode(std::string_view prefix) const {
  if (!is_valid() || prefix.size() != prefix_size) return net_errc::bad_prefix_size;
  std::uint64_t length = 0;
  for (std::size_t index = 0; index < prefix_size; ++index) {
    const char digit = prefix[order == std::endian::big ? index : prefix_size - 1 - index];
    length = (length << 8) | static_cast<unsigned char>(digit);
  }
  if (length > limit) return net_errc::message_too_long;
  return static_cast<std::size_t>(length);
}

}  // namespace ringlet::net
