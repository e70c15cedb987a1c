#pragma once

#include <algorithm>
#include <string_view>

namespace ringlet::gossip::detail {

inline std::string_view without_trailing(std::string_view text,
                                         std::string_view unwanted) noexcept {
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

/// Without the white space at both ends, which text from a file or a command line tends to have.
inline std::string_view trimmed(std::string_view text) noexcept {
  constexpr std::string_view white_space = " \t\r\n\v\f";
  text = without_trailing(text, white_space);
  return text.substr(std::min(text.find_first_not_of(white_space), text.size()));
}

}  // namespace ringlet::gossip::detail
