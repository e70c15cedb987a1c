#pragma once

#include <ringlet/io/chunk.hpp>

#include "byte_queue.hpp"
#include "parser.hpp"

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kv {

/// A command's name, and then its arguments. A blank line has neither.
using request = std::span<const std::string_view>;

/// Requests that have arrived together.
class batch {
 public:
  static constexpr std::size_t capacity = 16;

  std::size_t size() const noexcept { return size_; }

  request operator[](std::size_t index) const noexcept {
    return std::span(words_).subspan(ends_[index], ends_[index + 1] - ends_[index]);
  }

  std::size_t bytes_of(std::size_t index) const noexcept { return bytes_[index]; }

 private:
  friend class requests;

  void end_request(std::size_t bytes) noexcept {
    bytes_[size_] = bytes;
    ends_[++size_] = words_.size();
  }

  std::size_t size_ = 0;
  std::vector<std::string_view> words_;
  std::string unquoted_;
  std::array<std::size_t, capacity + 1> ends_{};
  std::array<std::size_t, capacity> bytes_{};
};

/// The bytes that a client has sent, as requests. It does no I/O, and copies nothing as long as
/// each chunk ends with a request.
class requests {
 public:
  explicit requests(budget& shared) noexcept : carried_(shared) {}

  void append(ringlet::io::chunk next);

  /// Shows the first requests, which stay valid until the next `append` or `peek`, or their `pop`.
  /// False if more bytes are needed, or there is a `failure`.
  bool peek(batch& first);

  void pop(std::size_t bytes) noexcept;

  /// Once `peek` is false: why it will stay so, as an error for the client, or empty.
  std::string_view failure() const noexcept;

  /// Whether it can take more, and holds fewer than `limit` bytes.
  bool has_room(std::size_t limit) const noexcept {
    return !has_lost_bytes_ && unread().size() < limit;
  }

 private:
  std::string_view unread() const noexcept {
    return carried_.empty() ? chunk_.text() : carried_.text();
  }

  bool parse_first(std::string_view text, batch& found);
  static void parse_more(std::string_view text, batch& found);
  void carry(std::string_view bytes);

  // The bytes are in one of these, and the other is empty.
  ringlet::io::chunk chunk_;
  byte_queue carried_;

  bool has_lost_bytes_ = false;
  parser parser_;  ///< Knows how much of the first request it has seen.
};

}  // namespace kv
