#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/io/send_result.hpp>
#include <ringlet/net/frame_format.hpp>
#include <ringlet/result.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <system_error>

namespace ringlet::net {

/// The bytes that a `buffered_writer` has taken and not yet sent. It does no I/O.
class write_buffer {
 public:
  explicit write_buffer(std::size_t capacity) noexcept : capacity_(capacity) {}

  /// Copies both pieces, or neither if they do not fit.
  bool try_append(io::bytes first, io::bytes second) {
    if (!make_room(first.size() + second.size())) return false;
    copy_in(first);
    copy_in(second);
    return true;
  }

  /// The same for a payload and its prefix. It also refuses what `format` does.
  bool try_append_frame(io::bytes payload, const frame_format& format) {
    if (!format.admits(payload.size()) || !make_room(format.prefix_size + payload.size()))
      return false;
    format.encode_into(bytes_.get() + size_, payload.size());
    size_ += format.prefix_size;
    copy_in(payload);
    return true;
  }

  io::bytes unsent() const noexcept { return {bytes_.get() + sent_, size_ - sent_}; }

  /// Notes how a send of `unsent()` ended.
  void flushed(const io::send_result& outcome) noexcept;

  /// Notes how a send of two pieces that bypassed the buffer ended, and keeps their rest if it was
  /// cancelled part of the way.
  void bypassed(io::bytes first, io::bytes second, const io::send_result& outcome);

  /// Fails once a send has: the peer may have half a message, which nothing must follow.
  result<> state() const noexcept { return failure_ ? result<>(failure_) : result<>(); }

 private:
  bool make_room(std::size_t more) {
    if (failure_ || size_ + more > capacity_) return false;
    if (size_ + more > allocated_) grow(size_ + more);
    return true;
  }
  void grow(std::size_t needed);
  void copy_in(io::bytes piece) noexcept {
    if (piece.size() > 0) std::memcpy(bytes_.get() + size_, piece.data(), piece.size());
    size_ += piece.size();
  }

  std::unique_ptr<char[]> bytes_;  // NOLINT(modernize-avoid-c-arrays): it stays untouched.
  std::size_t allocated_ = 0;
  std::size_t size_ = 0;
  std::size_t last_flushed_ = 0;  ///< The best guess at how much the next flush will hold.
  std::size_t sent_ = 0;
  std::size_t capacity_;
  std::error_code failure_;
};

}  // namespace ringlet::net
