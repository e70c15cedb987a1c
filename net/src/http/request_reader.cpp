#include "request_reader.hpp"

#include "head_parser.hpp"
#include "syntax.hpp"

namespace ringlet::net::http::detail {

void request_reader::feed(std::string_view bytes) {
  unread_ = is_gathering_ ? std::string_view(gathered_.append(bytes)) : bytes;
}

/// Old clients send one after a body (RFC 9112, section 2.2).
bool request_reader::skip_empty_lines() noexcept {
  constexpr unsigned most = 4;
  for (; unread_.starts_with(line_end) && empty_lines_ < most; ++empty_lines_) {
    unread_.remove_prefix(line_end.size());
    is_gathering_ = false;
    scanned_ = 0;
  }
  return !unread_.empty();
}

bool request_reader::next_head(request_head& head) {
  if (refused_ || !has_next()) return false;
  const std::string_view text = unread_.substr(0, max_header_size_);
  const bool is_half_an_empty_line = text == "\r";
  parsed_head parsed;
  // Parsing anew for every piece would take quadratic time.
  if (!is_half_an_empty_line && (!is_gathering_ || may_have_ended(text)))
    parsed = parse_head(text, head = {});
  if (parsed.refused) {
    refused_ = parsed.refused;
  } else if (parsed.size == 0) {
    head = {};  // What it points into may go.
    wait_for_rest(text);
  } else if (head.content_length > max_body_size_) {
    refused_ = body_too_large;
  } else {
    unread_.remove_prefix(parsed.size);
    is_gathering_ = false;
    scanned_ = 0;
    empty_lines_ = 0;
    body_ = head.chunked ? body_decoder::chunked(max_body_size_)
                         : body_decoder::of_length(head.content_length.value_or(0));
    return true;
  }
  return false;
}

/// Stops at an empty line, or at a bare LF.
bool request_reader::may_have_ended(std::string_view text) noexcept {
  for (; (scanned_ = text.find('\n', scanned_)) != std::string_view::npos; ++scanned_) {
    if (scanned_ < 2 || text[scanned_ - 1] != '\r' || text[scanned_ - 2] == '\n') return true;
  }
  scanned_ = text.size();
  return false;
}

void request_reader::wait_for_rest(std::string_view text) {
  if (may_have_ended(text)) {
    refused_ = {status::bad_request, "a line is cut short, or does not end in CRLF"};
  } else if (text.size() == max_header_size_) {
    refused_ = text.find('\n') == std::string_view::npos
                   ? refusal{status::uri_too_long, "the request line is too long"}
                   : refusal{status::request_header_fields_too_large, "the headers are too large"};
  } else if (!is_gathering_) {
    unread_ = gathered_.assign(text);
    is_gathering_ = true;
  }
}

std::string_view request_reader::next_body_piece() noexcept {
  if (refused_) return {};
  const std::string_view piece = body_.next(unread_);
  refused_ = body_.refused();
  return piece;
}

}  // namespace ringlet::net::http::detail
