// Bytes and big-endian numbers in strings.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ringlet::gossip::wire {

inline std::uint8_t byte_at(std::string_view bytes, std::size_t index) noexcept {
  return static_cast<std::uint8_t>(bytes[index]);
}

/// For C libraries.
inline const unsigned char* unsigned_data(std::string_view bytes) noexcept {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

/// `bytes` must be long enough.
template <std::unsigned_integral Number>
Number read_big_endian(std::string_view bytes) noexcept {
  Number number = 0;
  for (std::size_t i = 0; i < sizeof(Number); ++i)
    number = static_cast<Number>((number << 8) | byte_at(bytes, i));
  return number;
}

template <std::unsigned_integral Number>
void append_big_endian(std::string& out, std::size_t number) {
  for (std::size_t i = sizeof(Number); i > 0; --i)
    out += static_cast<char>(number >> (8 * (i - 1)));
}

}  // namespace ringlet::gossip::wire
