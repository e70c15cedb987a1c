// The only file that includes Beast. It splits the head; what the parts mean is decided here,
// because its old versions let ambiguous framing through.
#include "head_parser.hpp"

#include "syntax.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>

#include <charconv>
#include <cstdint>
#include <limits>
#include <memory>

namespace ringlet::net::http::detail {
namespace {

namespace beast = boost::beast;
using beast_field = beast::http::field;

constexpr alphabet host_alphabet("-._~!$&'()*+,;=%:[]");

constexpr refusal malformed(std::string_view cause) { return {status::bad_request, cause}; }

std::string_view view(beast::string_view text) { return {text.data(), text.size()}; }

class head_builder final : public beast::http::basic_parser<true> {
 public:
  head_builder(std::string_view text, request_head& head) : text_(text), head_(head) {
    header_limit(std::numeric_limits<std::uint32_t>::max());
    skip(true);
  }

  parsed_head parse() {
    beast::error_code error;
    const std::size_t size = put(boost::asio::const_buffer(text_.data(), text_.size()), error);
    if (error) {
      if (error == beast::http::error::need_more) return {};
      return {0, explain(error)};
    }
    if (!is_header_done()) return {};

    const std::size_t first_field = head_.method.size() + head_.target.size() + 12;
    head_.field_lines = text_.substr(first_field, size - first_field - line_end.size());
    head_.keep_alive = keep_alive();
    check_framing();
    if (!has_host_ && !head_.is_http_1_0) refuse(malformed("the Host header is missing"));
    split_target();
    return {size, refused_};
  }

 private:
  void refuse(refusal why) {
    if (!refused_) refused_ = why;
  }

  refusal explain(beast::error_code error) const {
    using enum beast::http::error;
    if (error == bad_content_length || error == bad_transfer_encoding)
      return malformed("Content-Length or Transfer-Encoding is invalid or ambiguous");
    if (error == bad_version && names_another_version())
      return {status::http_version_not_supported, "only HTTP/1.0 and HTTP/1.1 are spoken here"};
    return malformed(head_.method.empty() ? "the request line is malformed"
                                          : "a header is malformed");
  }

  bool names_another_version() const {
    std::string_view rest = text_;
    take_until(rest, ' ');
    take_until(rest, ' ');
    return rest.size() >= 8 && rest.starts_with("HTTP/") && detail::is_digit(rest[5]) &&
           rest[6] == '.' && detail::is_digit(rest[7]) && !rest.starts_with("HTTP/1.0") &&
           !rest.starts_with("HTTP/1.1");
  }

  void on_request_impl(beast::http::verb, beast::string_view method, beast::string_view target,
                       int version, beast::error_code&) override {
    head_.method = view(method);
    head_.target = view(target);
    head_.is_http_1_0 = version == 10;
  }

  void on_field_impl(beast_field known, beast::string_view name, beast::string_view value,
                     beast::error_code&) override {
    if (is_folded(view(name), view(value))) {
      refuse(malformed("a header is folded over several lines"));
    } else if (known == beast_field::host) {
      note_host(view(value));
    } else if (known == beast_field::content_length) {
      note_length(view(value));
    } else if (known == beast_field::transfer_encoding) {
      if (codings_) refuse(malformed("Transfer-Encoding is repeated"));
      codings_ = view(value);
    } else if (known == beast_field::expect && !head_.is_http_1_0) {
      head_.expects_continue = equal_in_any_case(view(value), "100-continue");
      if (!head_.expects_continue)
        refuse({status::expectation_failed, "only 100-continue can be expected"});
    }
  }

  /// Beast unfolds silently: the value then lies in a buffer of its own, or on a later line.
  bool is_folded(std::string_view name, std::string_view value) const {
    const char* start = name.data() + name.size() + 1;
    while (is_blank(*start)) ++start;
    return start != value.data();
  }

  void note_host(std::string_view value) {
    if (has_host_ || !host_alphabet.spells(value))
      refuse(malformed("the Host header is repeated or invalid"));
    has_host_ = true;
    head_.host = value;
  }

  void note_length(std::string_view value) {
    std::uint64_t length = 0;
    const char* const end = std::to_address(value.end());
    const auto [stop, error] = std::from_chars(std::to_address(value.begin()), end, length);
    if (head_.content_length || error != std::errc() || stop != end)
      refuse(malformed("Content-Length is repeated or invalid"));
    head_.content_length = length;
  }

  /// RFC 9112, sections 6.1 and 6.3.
  void check_framing() {
    if (!codings_) return;
    head_.chunked = true;
    const std::size_t last_comma = codings_->rfind(',');
    if (head_.content_length || head_.is_http_1_0) {
      refuse(malformed("Transfer-Encoding comes with Content-Length or HTTP/1.0"));
    } else if (!equal_in_any_case(trim(codings_->substr(last_comma + 1)), "chunked")) {
      refuse(malformed("the last transfer coding is not chunked"));
    } else if (last_comma != std::string_view::npos) {
      refuse(refuse_other_codings(codings_->substr(0, last_comma)));
    }
  }

  static refusal refuse_other_codings(std::string_view others) {
    do {
      const std::string_view coding = trim(take_until(others, ','));
      if (coding.empty() || equal_in_any_case(coding, "chunked"))
        return malformed("a transfer coding is empty or repeated");
    } while (!others.empty());
    return {status::not_implemented, "chunked is the only transfer coding known here"};
  }

  /// RFC 9112, section 3.2.
  void split_target() {
    std::string_view rest = head_.target;
    if (head_.method == "CONNECT") {
      refuse({status::not_implemented, "this is not a proxy"});
    } else if (rest.front() != '/' && (rest != "*" || head_.method != "OPTIONS")) {
      take_authority(rest);
    }
    head_.path = take_until(rest, '?');
    head_.query = rest;
    if (head_.path.empty()) head_.path = "/";
    for (std::size_t i = 0; i < head_.path.size(); ++i) {
      if (head_.path[i] == '#' || (head_.path[i] == '%' && escaped_byte(head_.path.substr(i)) <= 0))
        refuse(malformed("the path has a fragment, a bad escape or an escaped NUL"));
    }
  }

  void take_authority(std::string_view& rest) {
    const std::string_view scheme = take_until(rest, ':');
    if ((!equal_in_any_case(scheme, "http") && !equal_in_any_case(scheme, "https")) ||
        !rest.starts_with("//")) {
      refuse(malformed("the target is neither a path nor an http URI"));
      return;
    }
    rest.remove_prefix(2);
    head_.host = rest.substr(0, rest.find_first_of("/?"));
    rest.remove_prefix(head_.host.size());
    if (head_.host.empty() || !host_alphabet.spells(head_.host))
      refuse(malformed("the target's host is invalid"));
  }

  // Beast never sees a response or a body.
  void on_response_impl(int, beast::string_view, int, beast::error_code&) override {}
  void on_header_impl(beast::error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, beast::error_code&) override {}
  std::size_t on_body_impl(beast::string_view, beast::error_code&) override { return 0; }
  void on_chunk_header_impl(std::uint64_t, beast::string_view, beast::error_code&) override {}
  std::size_t on_chunk_body_impl(std::uint64_t, beast::string_view, beast::error_code&) override {
    return 0;
  }
  void on_finish_impl(beast::error_code&) override {}
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(beast_field, beast::string_view, beast::string_view,
                             beast::error_code&) override {}
#endif

  std::string_view text_;
  request_head& head_;
  std::optional<std::string_view> codings_;
  std::optional<refusal> refused_;
  bool has_host_ = false;
};

}  // namespace

parsed_head parse_head(std::string_view text, request_head& head) {
  return head_builder(text, head).parse();
}

}  // namespace ringlet::net::http::detail
