// Checks `read_buffer` against the plainest possible reading of the same bytes. The property test
// and the fuzzer both run it.
#pragma once

#include <ringlet/net/read_buffer.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace test {

inline ringlet::io::chunk chunk_of(std::string_view text) {
  auto made = ringlet::io::chunk::with_capacity(static_cast<std::uint32_t>(text.size()));
  std::ranges::copy(text, reinterpret_cast<char*>(made.room().data()));
  made.commit(text.size());
  return made;
}

/// Any bytes are a script: they say what arrives, in which pieces, and what is asked for when.
class framing_model {
 public:
  explicit framing_model(std::string_view script) : script_(script) {}

  bool agrees() {
    while (!script_.empty()) {
      if (!step() || buffer_.size() != unread_.size()) return false;
    }
    return true;
  }

  std::size_t messages() const { return messages_; }

 private:
  using read_result = ringlet::net::read_result;
  using net_errc = ringlet::net::net_errc;
  static constexpr std::size_t npos = std::string::npos;

  std::size_t below(std::size_t bound) {
    if (script_.empty()) return 0;
    const auto value = static_cast<unsigned char>(script_.front());
    script_.remove_prefix(1);
    return value % bound;
  }

  /// Few letters, so that delimiters overlap themselves and lengths are short.
  std::string text(std::size_t longest) {
    constexpr std::array letters{'a', 'a', 'b', '\r', '\n', '\0', '\0', '\3', '\xff'};
    std::string made(1 + below(longest), ' ');
    for (char& each : made) each = letters.at(below(letters.size()));
    return made;
  }

  bool step() {
    const std::size_t limit = below(24);
    switch (below(11)) {
      case 0:
        return same(buffer_.take_line(limit), line(limit));
      case 1:
        delimiter_ = text(3);
        [[fallthrough]];
      case 2:
        return same(buffer_.take_until(delimiter_, limit), until(limit));
      case 3: {
        const std::size_t count = below(16);
        return same(buffer_.take_exact(count, limit), exact(0, count, limit));
      }
      case 4: {
        const ringlet::net::frame_format format{
            1 + below(1 + below(8)), below(2) ? std::endian::big : std::endian::little, limit};
        return same(buffer_.take_frame(format), frame(format));
      }
      case 5:
        return same(buffer_.skip_until(delimiter_), skip());
      case 6: {
        const read_result some = buffer_.take_some();
        const std::size_t count = some.value_or(std::nullopt).value_or("").size();
        return same(some, exact(0, std::max<std::size_t>(count, 1), npos));
      }
      default:
        arrive();
        return true;
    }
  }

  void arrive() {
    ended_ = ended_ || below(64) == 63;
    const std::string next = ended_ ? "" : text(1 + below(20));
    buffer_.append(chunk_of(next));
    unread_ += next;
  }

  bool same(const read_result& actual, const read_result& expected) const {
    return actual.error() == expected.error() && (!actual || *actual == *expected);
  }

  read_result cut(std::size_t before, std::size_t count, std::size_t after) {
    message_ = unread_.substr(before, count);
    unread_.erase(0, before + count + after);
    ++messages_;
    return std::string_view(message_);
  }

  read_result starved() const {
    if (ended_ && !unread_.empty()) return ringlet::errc::unexpected_end;
    return std::nullopt;
  }

  read_result line(std::size_t limit) {
    const std::size_t feed = unread_.find('\n');
    if (feed == npos && ended_ && !unread_.empty()) return exact(0, unread_.size(), limit);
    const std::string head = unread_.substr(0, feed);
    const std::size_t carriage = head.ends_with('\r') ? 1 : 0;
    if (head.size() - carriage > limit) return net_errc::message_too_long;
    return feed == npos ? starved() : cut(0, head.size() - carriage, carriage + 1);
  }

  read_result until(std::size_t limit) {
    const std::size_t found = unread_.find(delimiter_);
    if (found <= limit) return cut(0, found, delimiter_.size());
    if (unread_.size() >= limit + delimiter_.size()) return net_errc::message_too_long;
    return starved();
  }

  read_result exact(std::size_t before, std::size_t count, std::size_t limit) {
    if (count > limit) return net_errc::message_too_long;
    return unread_.size() < before + count ? starved() : cut(before, count, 0);
  }

  read_result frame(const ringlet::net::frame_format& format) {
    if (unread_.size() < format.prefix_size) return starved();
    std::string prefix = unread_.substr(0, format.prefix_size);
    if (format.order == std::endian::little) std::ranges::reverse(prefix);
    std::size_t length = 0;
    for (const char digit : prefix) length = (length * 256) + static_cast<unsigned char>(digit);
    return exact(prefix.size(), length, format.limit);
  }

  read_result skip() {
    const std::size_t found = unread_.find(delimiter_);
    if (found != npos) return cut(found, 0, delimiter_.size());
    while (unread_.size() > (ended_ ? 0 : delimiter_.size() - 1)) unread_.erase(0, 1);
    return std::nullopt;
  }

  std::string_view script_;
  ringlet::net::read_buffer buffer_;
  std::string unread_;
  std::string message_;
  std::string delimiter_ = "\r\n";
  std::size_t messages_ = 0;
  bool ended_ = false;
};

}  // namespace test
