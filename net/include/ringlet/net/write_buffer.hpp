#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/io/send_result.hpp>
#include <ringlet/result.hpp>

#include <cstddef>
#include <system_error>
#include <vector>

namespace ringlet::net {

/// The bytes that a `buffered_writer` has taken and not yet sent. It does no I/O.
class write_buffer {
 public:
  explicit write_buffer(std::size_t capacity) noexcept : capacity_(capacity) {}

  /// Copies both pieces, or neither if they do not fit.
  bool try_append(io::bytes first, io::bytes second);

  io::bytes unsent() const noexcept { return {bytes_.data() + sent_, bytes_.size() - sent_}; }

  /// Notes how a send of `unsent()` ended.
  void flushed(const io::send_result& outcome) noexcept;

  /// Notes how a send of two pieces that bypassed the buffer ended, and keeps their rest if it was
  /// cancelled part of the way.
  void bypassed(io::bytes first, io::bytes second, const io::send_result& outcome);

  /// Fails once a send has: the peer may have half a message, which nothing must follow.
  result<> state() const noexcept { return failure_ ? result<>(failure_) : result<>(); }

 private:
  void append(io::bytes first, io::bytes second, std::size_t skipped);

  std::vector<std::byte> bytes_;
  std::size_t sent_ = 0;
  std::size_t capacity_;
  std::error_code failure_;
};

}  // namespace ringlet::net
