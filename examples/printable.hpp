// Makes a peer's text safe to show.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

namespace examples {

struct character {
  char32_t code = 0;
  std::size_t size = 0;  ///< Zero for bad UTF-8.
};

inline character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t size = std::countl_one(lead);
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return {};

  char32_t code = lead & (0x7f >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = (code << 6) | (next & 0x3f);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  const bool valid =
      code >= least[size - 2] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return {code, valid ? size : 0};
}

inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = first_character(text).size;
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

/// Terminals obey the C0 and C1 controls, and the marks that end a line or turn its direction.
inline bool is_control(char32_t code) {
  return (code < 0x20 && code != '\t') || (code >= 0x7f && code <= 0x9f) ||
         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/// Puts `?` for each byte of a control or of bad UTF-8.
inline std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    const bool is_safe = size > 0 && !is_control(code);
    safe += is_safe ? text.substr(0, size) : "?";
    text.remove_prefix(is_safe ? size : 1);
  }
  return safe;
}

}  // namespace examples
