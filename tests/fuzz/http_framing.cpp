// A libFuzzer target: however a connection's bytes are split, they must be the same requests.
#include "request_reader.hpp"
#include "require.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

using ringlet::net::http::detail::request_head;
using ringlet::net::http::detail::request_reader;

constexpr std::size_t max_header_size = 256;
constexpr std::size_t max_body_size = 64;

/// Frees each piece as early as the server does, so that a sanitizer sees a view that outlives it.
class connection {
 public:
  connection(std::string_view input, std::size_t piece_size)
      : input_(input), piece_size_(piece_size) {}

  /// Every head that was accepted and every byte of a body.
  std::string transcribe() {
    for (request_head head; read_head(head); head = {}) {
      const bool is_whole = read_body(head);
      describe(head);
      if (!is_whole) break;
    }
    return transcript_;
  }

 private:
  bool feed() {
    if (input_.empty() || reader_.refused()) return false;
    const std::string_view piece = input_.substr(0, piece_size_);
    input_.remove_prefix(piece.size());
    latest_ = std::vector<char>(piece.begin(), piece.end());
    reader_.feed({latest_.data(), latest_.size()});
    return true;
  }

  bool read_head(request_head& head) {
    while (!reader_.next_head(head)) {
      if (!reader_.has_next()) reader_.release();
      if (!feed()) return false;
    }
    return true;
  }

  bool read_body(const request_head& head) {
    std::size_t size = 0;
    for (bool is_pinned = false; !reader_.body_is_done();) {
      const std::string_view piece = reader_.next_body_piece();
      transcript_ += piece;
      size += piece.size();
      require(size <= max_body_size, "a body passed its limit");
      if (!piece.empty() || reader_.body_is_done()) continue;
      if (!std::exchange(is_pinned, true)) with_head_.swap(latest_);
      if (!feed()) return false;
    }
    require(head.chunked || size == head.content_length.value_or(0), "a body has the wrong size");
    transcript_ += "<end>";
    return true;
  }

  void describe(const request_head& head) {
    require(!head.chunked || (!head.content_length && !head.is_http_1_0), "ambiguous framing");
    require(head.path.starts_with('/') || head.path == "*", "a path has no root");
    require(head.target.size() + head.field_lines.size() < max_header_size, "a head is too large");
    for (std::string_view lines = head.field_lines; !lines.empty();) {
      const std::string_view line = lines.substr(0, lines.find_first_of("\r\n"));
      require(lines.substr(line.size()).starts_with("\r\n"), "a line does not end in CRLF");
      require(line.find(':') < line.find_first_of(" \t"), "a line is not a header");
      lines.remove_prefix(line.size() + 2);
    }
    for (const auto part : {head.method, head.host, head.path, head.query, head.field_lines})
      transcript_.append("|").append(part);
    transcript_ += head.keep_alive ? "|keep|" : "|close|";
  }

  std::string_view input_;
  std::size_t piece_size_;
  request_reader reader_{max_header_size, max_body_size};
  std::vector<char> latest_;
  std::vector<char> with_head_;
  std::string transcript_;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string at_once = connection(input, size).transcribe();
  for (const std::size_t piece_size : {std::size_t{1}, 2 + (size % 61)})
    require(connection(input, piece_size).transcribe() == at_once, "splitting changed a request");
  return 0;
}
