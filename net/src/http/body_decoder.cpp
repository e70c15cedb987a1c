#include "body_decoder.hpp"

#include "syntax.hpp"

#include <algorithm>

namespace ringlet::net::http::detail {

std::string_view body_decoder::next(std::string_view& input) noexcept {
  while (!input.empty() && expects_ < part::nothing) {
    if (expects_ == part::data) {
      const std::string_view piece = input.substr(0, std::min<std::uint64_t>(left_, input.size()));
      input.remove_prefix(piece.size());
      left_ -= piece.size();
      overhead_allowed_ += piece.size();
      if (left_ == 0) expects_ = chunked_ ? part::data_return : part::nothing;
      return piece;
    }
    expects_ = after(input.front());
    input.remove_prefix(1);
  }
  return {};
}

std::optional<refusal> body_decoder::refused() const noexcept {
  switch (expects_) {
    case part::malformed:
      return refusal{status::bad_request, "a chunk is malformed"};
    case part::too_large:
      return body_too_large;
    case part::too_padded:
      return refusal{status::content_too_large, "the chunk extensions or trailers are too large"};
    default:
      return std::nullopt;
  }
}

body_decoder::part body_decoder::after(char c) noexcept {
  const auto only = [c](char wanted, part then) { return c == wanted ? then : part::malformed; };
  switch (expects_) {
    case part::first_digit:
      return hex_value(c) < 0 ? part::malformed : after_digit(hex_value(c));
    case part::digits:
      if (c == '\r') return part::size_line_feed;
      if (hex_value(c) < 0) return charged(in_size_line(c));
      return left_ == 0 ? charged(after_digit(hex_value(c))) : after_digit(hex_value(c));
    case part::semicolon:
    case part::extension:
    case part::quoted:
    case part::escaped:
      return charged(in_size_line(c));
    case part::size_line_feed:
      allowed_ -= left_;
      return only('\n', left_ > 0 ? part::data : part::trailer_or_end);
    case part::data_return:
      return only('\r', part::data_line_feed);
    case part::data_line_feed:
      return only('\n', part::first_digit);
    case part::trailer_line_feed:
      return only('\n', part::trailer_or_end);
    case part::last_line_feed:
      return only('\n', part::nothing);
    default:
      return charged(in_trailers(c));
  }
}

body_decoder::part body_decoder::after_digit(int value) noexcept {
  if (left_ > allowed_ / 16) return part::too_large;  // And so the next line cannot overflow.
  left_ = (16 * left_) + value;
  return left_ > allowed_ ? part::too_large : part::digits;
}

/// No line may end inside an extension, where parsers would disagree about it.
body_decoder::part body_decoder::in_size_line(char c) const noexcept {
  if (expects_ == part::extension && c == '\r') return part::size_line_feed;
  if (!fits_in_a_value(c)) return part::malformed;
  switch (expects_) {
    case part::extension:
      if (c == '"') return part::quoted;
      return token_alphabet.has(c) || is_blank(c) || c == ';' || c == '=' ? part::extension
                                                                          : part::malformed;
    case part::quoted:
      if (c == '"') return part::extension;
      return c == '\\' ? part::escaped : part::quoted;
    case part::escaped:
      return part::quoted;
    default:
      if (c == ';') return part::extension;
      return is_blank(c) ? part::semicolon : part::malformed;
  }
}

body_decoder::part body_decoder::in_trailers(char c) const noexcept {
  if (expects_ == part::trailer_value) {
    if (c == '\r') return part::trailer_line_feed;
    return fits_in_a_value(c) ? part::trailer_value : part::malformed;
  }
  if (token_alphabet.has(c)) return part::trailer_name;
  if (expects_ == part::trailer_name) return c == ':' ? part::trailer_value : part::malformed;
  return c == '\r' ? part::last_line_feed : part::malformed;
}

body_decoder::part body_decoder::charged(part following) noexcept {
  return overhead_allowed_-- == 0 ? part::too_padded : following;
}

}  // namespace ringlet::net::http::detail
