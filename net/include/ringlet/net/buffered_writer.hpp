#pragma once

#include <ringlet/net/frame_format.hpp>
#include <ringlet/net/stream.hpp>
#include <ringlet/net/write_buffer.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ringlet::net {

enum class line_end : std::uint8_t { lf, crlf };

/// Gathers small messages into few sends, and keeps each whole when a task is cancelled. It borrows
/// the stream, which another task may read meanwhile; one task at a time may use the writer.
///
/// A write takes all of its message and succeeds, or is cancelled and takes none of it. What was
/// taken goes out once and in order, at the latest with a `flush`; **destroying the writer does not
/// flush**. After the stream has failed, every call yields that error.
template <stream Stream>
class buffered_writer {
 public:
  /// A write waits for the peer when `capacity` bytes are gathered, and a longer message is sent
  /// without a copy. No memory is held after a flush.
  explicit buffered_writer(Stream& sink, std::size_t capacity = std::size_t{64} << 10) noexcept
      : sink_(&sink), buffer_(capacity) {}

  /// One message, in one or two pieces, such as a text and its delimiter.
  task<result<>> write(io::bytes first, io::bytes second = {}) {
    if (buffer_.try_append(first, second)) co_return {};
    if (const result<> flushed = co_await flush(); !flushed) co_return flushed;
    if (!buffer_.try_append(first, second))
      buffer_.bypassed(first, second, co_await sink_->send_vectored(first, second));
    co_return buffer_.state();
  }

  /// Fails with `net_errc::break_in_line` if the peer could take `text` for several lines.
  task<result<>> write_line(std::string_view text, line_end end = line_end::lf) {
    if (text.find('\n') != std::string_view::npos || text.find('\r') != std::string_view::npos)
      co_return net_errc::break_in_line;
    const std::string_view ending = end == line_end::lf ? "\n" : "\r\n";
    if (buffer_.try_append(text, ending)) co_return {};
    co_return co_await write(text, ending);
  }

  /// Fails with `net_errc::message_too_long` if `payload` is too long for the limit or the prefix.
  task<result<>> write_frame(io::bytes payload, frame_format format = {}) {
    if (buffer_.try_append_frame(payload, format)) co_return {};
    const result<std::string> prefix = format.encode(payload.size());
    if (!prefix) co_return prefix.error();
    co_return co_await write(*prefix, payload);
  }

  /// Sends all that was written. Cancelling it keeps what has not gone out for the next call.
  task<result<>> flush() {
    while (buffered() > 0) {
      buffer_.flushed(co_await sink_->send(buffer_.unsent()));
      if (buffered() > 0) co_await yield();  // It was cancelled part of the way, and unwinds here.
    }
    co_return buffer_.state();
  }

  /// Flushes, and tells the peer that nothing more will come. Cancelling it leaves the stream open.
  task<result<>> shutdown_send() {
    if (const result<> flushed = co_await flush(); !flushed) co_return flushed;
    co_return co_await sink_->shutdown_send();
  }

  /// The bytes that were written and not yet sent.
  std::size_t buffered() const noexcept { return buffer_.unsent().size(); }

 private:
  Stream* sink_;
  write_buffer buffer_;
};

}  // namespace ringlet::net
