#pragma once

#include <ringlet/net/http/request_head.hpp>

#include "body_decoder.hpp"
#include "refusal.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ringlet::net::http::detail {

/// Splits a connection's bytes into requests, without any I/O. They are parsed where they are; only
/// a head that arrives in pieces is copied.
class request_reader {
 public:
  request_reader(std::size_t max_header_size, std::uint64_t max_body_size) noexcept
      : max_header_size_(max_header_size), max_body_size_(max_body_size) {}

  /// Call it only when the reader has asked for more. `bytes` must stay until it asks again, and if
  /// they complete a head, for as long as that is used.
  void feed(std::string_view bytes);

  /// Between requests: whether a byte of the next one is here.
  bool has_next() noexcept { return !unread_.empty() && skip_empty_lines(); }

  /// Between requests. False if it needs more, or has refused.
  bool next_head(request_head& head);

  /// Empty if it needs more, has refused, or the body is done.
  std::string_view next_body_piece() noexcept;
  bool body_is_done() const noexcept { return body_.is_done(); }

  const std::optional<refusal>& refused() const noexcept { return refused_; }
  void refuse(refusal why) noexcept { refused_ = why; }

  /// Once `has_next` is false, this frees the copy of the last head.
  void release() noexcept {
    if (!gathered_.empty()) std::string().swap(gathered_);
  }

 private:
  bool skip_empty_lines() noexcept;
  bool may_have_ended(std::string_view text) noexcept;
  void wait_for_rest(std::string_view text);

  std::size_t max_header_size_;
  std::uint64_t max_body_size_;
  std::string_view unread_;
  std::string gathered_;
  bool is_gathering_ = false;  ///< `unread_` is all of `gathered_`, and an unfinished head.
  std::size_t scanned_ = 0;    ///< How much of that is known not to end it.
  unsigned empty_lines_ = 0;
  body_decoder body_;
  std::optional<refusal> refused_;
};

}  // namespace ringlet::net::http::detail
