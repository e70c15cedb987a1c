#pragma once

#include <ringlet/error.hpp>
#include <ringlet/io/chunk.hpp>
#include <ringlet/net/frame_format.hpp>
#include <ringlet/result.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::net {

/// A message, no message, or an error.
using read_result = result<std::optional<std::string_view>>;

/// Cuts the chunks of a stream into messages, and does no I/O. It is the inside of
/// `buffered_reader`, which says what each kind of message is.
///
/// A `take_` function yields no message if it needs another chunk, or if the stream has ended
/// between two messages. A message is valid until the next call of anything that is not const.
class read_buffer {
 public:
  /// An empty chunk is the end of the stream.
  void append(io::chunk next);

  read_result take_line(std::size_t limit);
  read_result take_until(std::string_view delimiter, std::size_t limit);
  read_result take_exact(std::size_t count, std::size_t limit);
  read_result take_frame(const frame_format& format);
  read_result take_some();

  /// Drops bytes, and yields an empty message once the delimiter was among them.
  read_result skip_until(std::string_view delimiter);

  bool has_ended() const noexcept { return ended_; }

  /// The bytes that have not been taken.
  std::size_t size() const noexcept { return carried().size() + newest_.size(); }

  /// The memory that it has allocated for messages that span chunks.
  std::size_t capacity() const noexcept { return carried_.capacity(); }

 private:
  std::string_view carried() const noexcept {
    return {carried_.data() + taken_, carried_.size() - taken_};
  }

  char at(std::size_t position) const noexcept;
  std::optional<std::size_t> find_line_feed();
  std::optional<std::size_t> find(std::string_view delimiter);
  std::string_view front(std::size_t count);
  std::string_view take(std::size_t count, std::size_t trailer = 0);
  void drop(std::size_t count) noexcept;
  void carry(std::size_t count);
  void set_aside();
  read_result incomplete();

  // The bytes are those of `carried_` from `taken_` on, and then those of `newest_`.
  std::vector<char> carried_;
  std::size_t taken_ = 0;
  io::chunk newest_;

  // No `sought_` begins in the first `searched_` bytes, so a search goes on where it stopped.
  std::string sought_;
  std::size_t searched_ = 0;

  bool ended_ = false;
};

}  // namespace ringlet::net
