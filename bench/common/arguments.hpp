#pragma once

#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace bench {

/// Reads a positional argument, or throws a message that names it.
inline int parse_number(std::string_view text, const std::string& name, int lowest, int highest) {
  int number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size() || number < lowest ||
      number > highest)
    throw std::invalid_argument(name + " must be from " + std::to_string(lowest) + " to " +
                                std::to_string(highest));
  return number;
}

inline int parse_threads(std::string_view text) { return parse_number(text, "THREADS", 1, 1024); }

}  // namespace bench
