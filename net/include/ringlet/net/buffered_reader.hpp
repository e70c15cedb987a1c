#pragma once

#include <ringlet/net/read_buffer.hpp>
#include <ringlet/net/stream.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <string>
#include <utility>

namespace ringlet::net {

/// A stream's bytes arrive in pieces that have nothing to do with the messages in them. This reads
/// whole messages. It borrows the stream, which another task may write to meanwhile; one task at a
/// time may use the reader.
///
/// Each read yields a view that is **valid until the next read**, or no message if the stream ended
/// between two messages. An end inside one is `errc::unexpected_end`, and a message over the limit
/// is `net_errc::message_too_long`, without waiting for the rest of it.
///
/// A read that fails or is cancelled consumes nothing, so any kind of read may follow it. While it
/// waits, the reader holds only what has arrived of the next message.
template <stream Stream>
class buffered_reader {
 public:
  explicit buffered_reader(Stream& source) noexcept : source_(&source) {}

  /// A line, without its LF or CRLF. The stream's last line needs neither.
  task<read_result> read_line(std::size_t limit = default_line_limit) {
    return read([this, limit] { return buffer_.take_line(limit); });
  }

  /// The bytes before the next `delimiter`, which is consumed too.
  task<read_result> read_until(std::string delimiter, std::size_t limit = default_line_limit) {
    return read(
        [this, end = std::move(delimiter), limit] { return buffer_.take_until(end, limit); });
  }

  /// The next `count` bytes. Memory is taken as they arrive, so `count` may come from the peer.
  task<read_result> read_exact(std::size_t count, std::size_t limit = default_frame_limit) {
    return read([this, count, limit] { return buffer_.take_exact(count, limit); });
  }

  /// The payload of a length-prefixed frame.
  task<read_result> read_frame(frame_format format = {}) {
    return read([this, format] { return buffer_.take_frame(format); });
  }

  /// At least one byte.
  task<read_result> read_some() {
    return read([this] { return buffer_.take_some(); });
  }

  /// Discards bytes up to and including the next `delimiter`, however many, to get past a message
  /// that is too long. Yields an empty message, or none if the stream ends first. Cancelling it
  /// does not bring back what was discarded: call it again to finish.
  task<read_result> skip_until(std::string delimiter) {
    return read([this, end = std::move(delimiter)] { return buffer_.skip_until(end); });
  }

  /// The bytes that were received and not yet read. They are lost with the reader.
  std::size_t buffered() const noexcept { return buffer_.size(); }

 private:
  template <class Take>
  task<read_result> read(Take take) {
    for (;;) {
      const read_result message = take();
      if (!message || message->has_value() || buffer_.has_ended()) co_return message;
      result<io::chunk> next = co_await source_->receive();
      if (!next) co_return next.error();
      buffer_.append(std::move(*next));
    }
  }

  Stream* source_;
  read_buffer buffer_;
};

}  // namespace ringlet::net
