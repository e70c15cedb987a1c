#pragma once

#include "refusal.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ringlet::net::http::detail {

/// Finds a request's body among the bytes that follow its head. It takes the framing a byte at a
/// time, so that it buffers nothing and cannot depend on how the bytes were split. Chunk extensions
/// and trailers are checked and dropped.
class body_decoder {
 public:
  /// Bytes of extensions, trailers and leading zeros in one body, beyond the size of its data.
  static constexpr std::uint64_t max_overhead = std::uint64_t{16} << 10;

  static body_decoder of_length(std::uint64_t length) noexcept {
    body_decoder made;
    made.left_ = length;
    if (length > 0) made.expects_ = part::data;
    return made;
  }

  static body_decoder chunked(std::uint64_t limit) noexcept {
    body_decoder made;
    made.expects_ = part::first_digit;
    made.chunked_ = true;
    made.allowed_ = limit;
    return made;
  }

  /// Consumes `input` up to the end of the next piece of data, and returns that piece. It is empty
  /// if the input has run out, the body has ended or it is refused.
  std::string_view next(std::string_view& input) noexcept;

  bool is_done() const noexcept { return expects_ == part::nothing; }
  std::optional<refusal> refused() const noexcept;

 private:
  enum class part : std::uint8_t {
    first_digit,
    digits,
    semicolon,
    extension,
    quoted,
    escaped,
    size_line_feed,
    data,
    data_return,
    data_line_feed,
    trailer_or_end,
    trailer_name,
    trailer_value,
    trailer_line_feed,
    last_line_feed,
    // These end it.
    nothing,
    malformed,
    too_large,
    too_padded,
  };

  part after(char c) noexcept;
  part after_digit(int value) noexcept;
  part in_size_line(char c) const noexcept;
  part in_trailers(char c) const noexcept;
  part charged(part following) noexcept;

  part expects_ = part::nothing;
  bool chunked_ = false;
  std::uint64_t left_ = 0;     ///< Of this chunk, or of a body with a length.
  std::uint64_t allowed_ = 0;  ///< For the chunks to come.
  std::uint64_t overhead_allowed_ = max_overhead;
};

}  // namespace ringlet::net::http::detail
