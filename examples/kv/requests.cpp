#include "requests.hpp"

#include <optional>
#include <utility>

namespace kv {

void requests::append(ringlet::io::chunk next) {
  if (unread().empty() && !has_lost_bytes_) {
    chunk_ = std::move(next);
    return;
  }
  carry(std::exchange(chunk_, {}).text());
  carry(next.text());
}

bool requests::peek(batch& first) {
  const std::string_view text = unread();
  if (!text.empty() && parse_first(text, first)) {
    parse_more(text.substr(first.bytes_of(0)), first);
    return true;
  }
  // A connection that waits holds neither a pooled buffer nor the room for an earlier request.
  carry(std::exchange(chunk_, {}).text());
  carried_.shrink();
  return false;
}

void requests::pop(std::size_t bytes) noexcept {
  if (carried_.empty()) {
    chunk_.remove_prefix(bytes);
  } else {
    carried_.pop(bytes);
  }
}

std::string_view requests::failure() const noexcept {
  if (has_lost_bytes_ && parser_.failure().empty())
    return "OOM the clients' buffers have no room for this request";
  return parser_.failure();
}

bool requests::parse_first(std::string_view text, batch& found) {
  found.size_ = 0;
  found.words_.clear();
  found.words_.reserve(4 * batch::capacity);
  const std::optional<std::size_t> bytes =
      text.starts_with('*') ? parser_.parse_array(text, found.words_)
                            : parser_.parse_inline(text, found.words_, found.unquoted_);
  if (bytes) found.end_request(*bytes);
  return bytes.has_value();
}

/// What this cannot finish is parsed again when it is first, so it does not look far.
void requests::parse_more(std::string_view text, batch& found) {
  constexpr std::size_t farthest = 8192;
  parser ahead;
  for (text = text.substr(0, farthest); found.size() < batch::capacity && text.starts_with('*');) {
    const std::optional<std::size_t> bytes = ahead.parse_array(text, found.words_);
    if (!bytes) return;
    found.end_request(*bytes);
    text.remove_prefix(*bytes);
  }
}

void requests::carry(std::string_view bytes) {
  if (bytes.empty()) return;
  has_lost_bytes_ = has_lost_bytes_ || !carried_.try_reserve(bytes.size());
  if (!has_lost_bytes_) carried_.push(bytes);
}

}  // namespace kv
