#pragma once

#include <ringlet/io/chunk.hpp>

#include "byte_queue.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kv {

inline constexpr std::size_t most_words = std::size_t{1} << 20;
inline constexpr std::size_t longest_word = std::size_t{64} << 20;
inline constexpr std::size_t longest_request = std::size_t{128} << 20;
inline constexpr std::size_t longest_inline_request = std::size_t{64} << 10;

/// A command's name, and then its arguments.
using request = std::vector<std::string_view>;

/// Cuts a client's bytes into requests, and does no I/O. A request that lies within one chunk is
/// not copied. One that does not is taken up where it broke off, so no byte is parsed over and
/// over.
class requests {
 public:
  explicit requests(budget& shared) noexcept : carried_(shared) {}

  void append(ringlet::io::chunk next);

  /// Valid until the next call of anything. Null if more bytes are needed, or there is a `failure`.
  const request* next();

  /// Why nothing more can be read, as an error for the client; empty while all is well.
  const std::string& failure() const noexcept { return failure_; }

  /// Whether it can take more, and holds fewer than `limit` bytes.
  bool has_room(std::size_t limit) const noexcept {
    return !has_lost_bytes_ && unread().size() < limit;
  }

 private:
  std::string_view unread() const noexcept;
  void drop(std::size_t count) noexcept;
  void carry(std::string_view bytes);
  void wait_for_more();

  // Each of these yields false or nothing if it needs more bytes, or has failed.
  bool parse_array(std::string_view text);
  std::optional<std::string_view> parse_word(std::string_view text);
  bool parse_inline(std::string_view text);
  std::optional<std::int64_t> parse_length(std::string_view text, std::size_t& position,
                                           std::int64_t lowest, std::size_t highest,
                                           std::string_view complaint);
  std::nullopt_t fail(std::string_view why);

  // The bytes are in one of these, and the other is empty.
  ringlet::io::chunk chunk_;
  byte_queue carried_;

  // How far the first request has been parsed.
  std::size_t parsed_ = 0;
  std::size_t words_left_ = 0;
  bool is_whole_ = false;

  request words_;
  std::string unquoted_;  ///< What the words of an inline request refer to.

  bool has_lost_bytes_ = false;
  std::string failure_;
};

}  // namespace kv
