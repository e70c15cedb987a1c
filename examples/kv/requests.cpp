#include "requests.hpp"

#include "integers.hpp"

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

void requests::append(ringlet::io::chunk next) {
  if (unread().empty() && !has_lost_bytes_) {
    chunk_ = std::move(next);
    return;
  }
  carry(std::exchange(chunk_, {}).text());
  carry(next.text());
}

const request* requests::next() {
  while (failure_.empty()) {
    if (std::exchange(is_whole_, false)) drop(std::exchange(parsed_, 0));
    const std::string_view text = unread();
    words_.clear();
    is_whole_ = !text.empty() && (text.front() == '*' ? parse_array(text) : parse_inline(text));
    if (!is_whole_) break;
    if (!words_.empty()) return &words_;
  }
  wait_for_more();
  return nullptr;
}

std::string_view requests::unread() const noexcept {
  return carried_.empty() ? chunk_.text() : carried_.text();
}

void requests::drop(std::size_t count) noexcept {
  if (carried_.empty()) {
    chunk_.remove_prefix(count);
  } else {
    carried_.pop(count);
  }
}

void requests::carry(std::string_view bytes) {
  if (bytes.empty()) return;
  has_lost_bytes_ = has_lost_bytes_ || !carried_.try_reserve(bytes.size());
  if (!has_lost_bytes_) carried_.push(bytes);
}

/// A connection that waits should hold neither a pooled buffer nor the remains of a large request.
void requests::wait_for_more() {
  constexpr std::size_t usual_words = 16;
  constexpr std::size_t usual_line = 128;
  carry(std::exchange(chunk_, {}).text());
  carried_.shrink();
  if (words_.capacity() > usual_words) words_ = request();
  if (unquoted_.capacity() > usual_line) std::string().swap(unquoted_);
  if (has_lost_bytes_ && failure_.empty())
    failure_ = "OOM the clients' buffers have no room for this request";
}

/// `*2\r\n$3\r\nGET\r\n$3\r\nkey\r\n`
bool requests::parse_array(std::string_view text) {
  // The bytes have moved since the earlier words were seen. So first check the rest as it comes,
  // keeping no words, and then collect them all in a second pass.
  if (parsed_ > 0) {
    for (; words_left_ > 0; --words_left_)
      if (!parse_word(text)) return false;
    parsed_ = 0;
  }
  const auto count = parse_length(text, parsed_, INT64_MIN, most_words, "invalid multibulk length");
  if (!count) return false;
  for (words_left_ = *count > 0 ? static_cast<std::size_t>(*count) : 0; words_left_ > 0;
       --words_left_) {
    const std::optional<std::string_view> word = parse_word(text);
    if (!word) return false;
    words_.push_back(*word);
  }
  return true;
}

std::optional<std::string_view> requests::parse_word(std::string_view text) {
  if (parsed_ == text.size()) return std::nullopt;
  if (text[parsed_] != '$') return fail(std::string("expected '$', got '") + text[parsed_] + "'");
  std::size_t start = parsed_;
  const auto size = parse_length(text, start, 0, longest_word, "invalid bulk length");
  if (!size) return std::nullopt;
  const std::size_t end = start + static_cast<std::size_t>(*size);
  if (end + 2 > longest_request) return fail("too big request");
  if (end + 2 > text.size()) return std::nullopt;
  if (text[end] != '\r' || text[end + 1] != '\n') return fail("expected CRLF after a bulk string");
  parsed_ = end + 2;
  return text.substr(start, end - start);
}

/// Reads a line like `$3\r\n`, and moves `position` past it.
std::optional<std::int64_t> requests::parse_length(std::string_view text, std::size_t& position,
                                                   std::int64_t lowest, std::size_t highest,
                                                   std::string_view complaint) {
  constexpr std::size_t longest_number = 20;
  const std::size_t start = position + 1;
  std::size_t end = start;
  for (; end < text.size() && text[end] != '\r'; ++end)
    if (end - start == longest_number) return fail(complaint);
  if (end + 2 > text.size()) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(text.substr(start, end - start));
  if (!number || *number < lowest || std::cmp_greater(*number, highest) || text[end + 1] != '\n')
    return fail(complaint);
  position = end + 2;
  return number;
}

/// `SET key "a value"\r\n`, as a person types it.
bool requests::parse_inline(std::string_view text) {
  const std::size_t end = std::min(text.find('\n', parsed_), text.size());
  if (end > longest_inline_request) {
    fail("too big inline request");
    return false;
  }
  parsed_ = std::min(end + 1, text.size());
  if (end == text.size()) return false;

  unquoted_.clear();
  unquoted_.reserve(end);  // So it does not move under the words.
  for (std::string_view rest = text.substr(0, end); !rest.empty();) {
    if (is_space(rest.front())) {
      rest.remove_prefix(1);
      continue;
    }
    const std::size_t start = unquoted_.size();
    if (!take_inline_word(rest, unquoted_)) {
      fail("unbalanced quotes in request");
      return false;
    }
    words_.push_back(std::string_view(unquoted_).substr(start));
  }
  return true;
}

std::nullopt_t requests::fail(std::string_view why) {
  failure_ = "ERR Protocol error: ";
  failure_ += why;
  return std::nullopt;
}

}  // namespace kv
