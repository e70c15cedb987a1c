#include "parser.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace kv {
namespace {

bool is_space(char c) noexcept { return c == ' ' || (c >= '\t' && c <= '\r'); }

char take_front(std::string_view& text) noexcept {
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

/// What a backslash and the start of `rest` stand for between double quotes.
char take_escaped(std::string_view& rest) noexcept {
  const char letter = take_front(rest);
  if (letter == 'x' && rest.size() >= 2) {
    unsigned char code = 0;
    const char* const digits = &rest.front();
    if (std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
      rest.remove_prefix(2);
      return static_cast<char>(code);
    }
  }
  const std::size_t known = std::string_view("nrtba").find(letter);
  return known == std::string_view::npos ? letter : "\n\r\t\b\a"[known];
}

/// False unless there is a closing quote, and the word ends with it.
bool take_quoted(std::string_view& rest, char quote, std::string& out) {
  while (!rest.empty()) {
    char letter = take_front(rest);
    if (letter == quote) return rest.empty() || is_space(rest.front());
    if (letter == '\\' && !rest.empty() && (quote == '"' || rest.front() == quote))
      letter = take_escaped(rest);
    out += letter;
  }
  return false;
}

bool take_inline_word(std::string_view& rest, std::string& out) {
  while (!rest.empty() && !is_space(rest.front())) {
    const char letter = take_front(rest);
    if (letter == '"' || letter == '\'') return take_quoted(rest, letter, out);
    out += letter;
  }
  return true;
}

}  // namespace

std::optional<std::size_t> parser::parse_array(std::string_view text,
                                               std::vector<std::string_view>& words) {
  constexpr std::string_view null_array = "*-1\r\n";
  if (text.starts_with(null_array)) return null_array.size();
  if (null_array.starts_with(text)) return std::nullopt;

  // The text may have moved since the earlier words were seen. So the rest is only checked as it
  // comes, and a second pass collects them all.
  if (parsed_ > 0) {
    for (; words_left_ > 0; --words_left_)
      if (!parse_word(text)) return std::nullopt;
    parsed_ = 0;
  }
  const auto count = parse_length(text, parsed_, most_words, "invalid multibulk length");
  if (!count) return std::nullopt;
  for (words_left_ = *count; words_left_ > 0; --words_left_) {
    const std::optional<std::string_view> word = parse_word(text);
    if (!word) return std::nullopt;
    words.push_back(*word);
  }
  return std::exchange(parsed_, 0);
}

std::optional<std::size_t> parser::parse_inline(std::string_view text,
                                                std::vector<std::string_view>& words,
                                                std::string& unquoted) {
  parsed_ = std::min(text.find('\n', parsed_), text.size());
  if (parsed_ > longest_inline_request) return fail("too big inline request");
  if (parsed_ == text.size()) return std::nullopt;

  unquoted.clear();
  unquoted.reserve(parsed_);  // So it does not move under the words.
  for (std::string_view rest = text.substr(0, parsed_); !rest.empty();) {
    if (is_space(rest.front())) {
      rest.remove_prefix(1);
      continue;
    }
    const std::size_t start = unquoted.size();
    if (!take_inline_word(rest, unquoted)) return fail("unbalanced quotes in request");
    words.push_back(std::string_view(unquoted).substr(start));
  }
  return std::exchange(parsed_, 0) + 1;
}

inline std::optional<std::string_view> parser::parse_word(std::string_view text) {
  if (parsed_ == text.size()) return std::nullopt;
  if (text[parsed_] != '$') return fail_to_find_word(text[parsed_]);
  std::size_t start = parsed_;
  const auto size = parse_length(text, start, longest_word, "invalid bulk length");
  if (!size) return std::nullopt;
  const std::size_t end = start + *size;
  if (end + 2 > longest_request) return fail("too big request");
  if (end + 2 > text.size()) return std::nullopt;
  if (text[end] != '\r' || text[end + 1] != '\n') return fail("expected CRLF after a bulk string");
  parsed_ = end + 2;
  return std::string_view(&text[start], *size);
}

/// Reads a line like `$3\r\n`, and moves `position` past it.
inline std::optional<std::size_t> parser::parse_length(std::string_view text, std::size_t& position,
                                                       std::size_t highest,
                                                       std::string_view complaint) {
  const std::size_t start = position + 1;
  std::size_t end = start;
  std::size_t number = 0;
  for (; end < text.size() && text[end] != '\r'; ++end) {
    const auto digit = static_cast<std::size_t>(text[end] - '0');
    const bool follows_leading_zero = number == 0 && end > start;
    number = (10 * number) + digit;
    if (digit > 9 || follows_leading_zero || number > highest) return fail(complaint);
  }
  if (end + 2 > text.size()) return std::nullopt;
  if (end == start || text[end + 1] != '\n') return fail(complaint);
  position = end + 2;
  return number;
}

std::nullopt_t parser::fail_to_find_word(char found) {
  return fail(std::string("expected '$', got '") + found + "'");
}

std::nullopt_t parser::fail(std::string_view why) {
  failure_ = "ERR Protocol error: ";
  failure_ += why;
  return std::nullopt;
}

}  // namespace kv
