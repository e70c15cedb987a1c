#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kv {

inline constexpr std::size_t most_words = std::size_t{1} << 20;
inline constexpr std::size_t longest_word = std::size_t{64} << 20;
inline constexpr std::size_t longest_request = std::size_t{128} << 20;
inline constexpr std::size_t longest_inline_request = std::size_t{64} << 10;

/// Finds the words of the request at the start of a text. If it is not all there, call it again
/// with a longer text: it goes on where it broke off, so a trickle of bytes takes no more time.
class parser {
 public:
  /// `*2\r\n$3\r\nGET\r\n$3\r\nkey\r\n`. Yields the request's size and appends its words, or yields
  /// nothing, with perhaps some of them, if it needs more text or there is a `failure`.
  std::optional<std::size_t> parse_array(std::string_view text,
                                         std::vector<std::string_view>& words);

  /// The same for `SET key "a value"\r\n`, as a person types it. The words refer to `unquoted`.
  std::optional<std::size_t> parse_inline(std::string_view text,
                                          std::vector<std::string_view>& words,
                                          std::string& unquoted);

  /// An error for the client, or empty.
  const std::string& failure() const noexcept { return failure_; }

 private:
  [[gnu::always_inline]] inline std::optional<std::string_view> parse_word(std::string_view text);
  [[gnu::always_inline]] inline std::optional<std::size_t> parse_length(std::string_view text,
                                                                        std::size_t& position,
                                                                        std::size_t highest,
                                                                        std::string_view complaint);
  [[gnu::cold]] std::nullopt_t fail_to_find_word(char found);
  [[gnu::cold]] std::nullopt_t fail(std::string_view why);

  std::size_t parsed_ = 0;
  std::size_t words_left_ = 0;
  std::string failure_;
};

}  // namespace kv
