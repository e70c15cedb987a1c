// The small pieces of HTTP's and URIs' grammar.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace ringlet::net::http::detail {

/// Letters, digits and some more.
class alphabet {
 public:
  consteval explicit alphabet(std::string_view more) {
    for (int c = '0'; c <= '9'; ++c) members_[c] = true;
    for (int c = 'a'; c <= 'z'; ++c) members_[c] = members_[c - 'a' + 'A'] = true;
    for (const char c : more) members_[static_cast<unsigned char>(c)] = true;
  }

  bool has(char c) const noexcept { return members_[static_cast<unsigned char>(c)]; }
  bool spells(std::string_view text) const noexcept {
    return std::ranges::all_of(text, [this](char c) { return has(c); });
  }

 private:
  std::array<bool, 256> members_{};
};

inline constexpr alphabet token_alphabet("!#$%&'*+-.^_`|~");
inline constexpr std::string_view line_end = "\r\n";

inline bool is_token(std::string_view text) noexcept {
  return !text.empty() && token_alphabet.spells(text);
}

inline bool is_blank(char c) noexcept { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }

inline bool fits_in_a_value(char c) noexcept {
  return c == '\t' || (static_cast<unsigned char>(c) >= ' ' && c != '\x7f');
}

inline char to_lower(char c) noexcept {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline bool equal_in_any_case(std::string_view a, std::string_view b) noexcept {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

/// Negative if `c` is not a hexadecimal digit.
inline int hex_value(char c) noexcept {
  if (is_digit(c)) return c - '0';
  const char lower = to_lower(c);
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/// The byte for which the `%XX` at the start of `text` stands. Negative if there is none.
inline int escaped_byte(std::string_view text) noexcept {
  if (text.size() < 3 || text[0] != '%' || hex_value(text[1]) < 0 || hex_value(text[2]) < 0)
    return -1;
  return (16 * hex_value(text[1])) + hex_value(text[2]);
}

/// A `%` that begins no escape stands for itself.
inline std::string percent_decode(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const int byte = escaped_byte(text);
    plain += byte < 0 ? text.front() : static_cast<char>(byte);
    text.remove_prefix(byte < 0 ? 1 : 3);
  }
  return plain;
}

inline std::string_view trim(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes what comes before the first `separator`, and that too. Returns the former.
inline std::string_view take_until(std::string_view& text, char separator) noexcept {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace ringlet::net::http::detail
