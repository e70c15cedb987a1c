#pragma once

#include <ringlet/file.hpp>
#include <ringlet/io/bytes.hpp>
#include <ringlet/net/http/status.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace ringlet::net::http {

namespace detail {
class connection;
class outlet;
}  // namespace detail

/// A `Content-Type` that is known when compiling. Give any other to `response::add_header`.
class media_type {
 public:
  consteval media_type(const char* literal) : text_(literal) {
    for (const char c : text_)
      if (c < ' ' || c > '~') throw std::invalid_argument("a media type must be printable ASCII");
  }

  std::string_view text() const noexcept { return text_; }

 private:
  std::string_view text_;
};

inline constexpr media_type plain_text = "text/plain; charset=utf-8";
inline constexpr media_type html = "text/html; charset=utf-8";
inline constexpr media_type json = "application/json";
inline constexpr media_type binary = "application/octet-stream";

/// Sends a streamed body. One task may write at a time.
class body_writer {
 public:
  body_writer(const body_writer&) = delete;
  body_writer& operator=(const body_writer&) = delete;
  ~body_writer() = default;

  /// Sends `data` at once, and waits while the client is not reading. It fails if the client has
  /// gone. Cancelling it breaks the response off. Throws `std::length_error` for more bytes than
  /// the response announced.
  task<result<>> write(io::bytes data);

  /// The same for `count` bytes of a file, which plain TCP sends without a copy. It fails with
  /// `errc::unexpected_end` if the file is shorter.
  task<result<>> write_file(const file& source, std::uint64_t offset, std::uint64_t count);

 private:
  friend detail::connection;

  body_writer(detail::outlet& out, std::optional<std::uint64_t> length, bool chunked) noexcept
      : out_(out), owed_(length), chunked_(chunked) {}

  /// Accounts for a piece, and returns what must follow it.
  std::string_view begin_piece(std::uint64_t size);
  void finish();

  detail::outlet& out_;
  std::optional<std::uint64_t> owed_;
  bool chunked_;
};

/// Writes a body, after the handler has returned: it must own what it uses, except the request.
using body_producer = std::function<task<>(body_writer&)>;

/// What a handler returns. The server adds `Date` and the headers that frame the body, and leaves
/// the body out where HTTP says so: for `HEAD`, 204 and 304.
class [[nodiscard]] response {
 public:
  /// 200 OK.
  explicit response(std::string body, media_type type = plain_text) noexcept
      : type_(type.text()), body_(std::move(body)) {}

  /// These throw `std::invalid_argument` for a code that is not from 200 to 599.
  explicit response(status code) : code_(checked(code)) {}
  response(status code, std::string body, media_type type = plain_text)
      : code_(checked(code)), type_(type.text()), body_(std::move(body)) {}

  /// The headers are sent first, and then `producer` runs. Without a `length` the body is chunked.
  /// If the producer throws, or falls short of the length, that is reported and the connection is
  /// cut, so that the client does not take a part for the whole.
  static response streamed(status code, media_type type, body_producer producer,
                           std::optional<std::uint64_t> length = {});

  /// Adds a header. `Content-Type` takes the place of the media type. Throws
  /// `std::invalid_argument` for a name that is not a token, a value with CR, LF or another control
  /// character than tab, and the server's own headers: `Content-Length`, `Transfer-Encoding`,
  /// `Connection` and `Date`.
  response& add_header(std::string_view name, std::string_view value) &;
  response&& add_header(std::string_view name, std::string_view value) && {
    return std::move(add_header(name, value));
  }

  /// Makes this the connection's last response.
  void close_connection() noexcept { closes_ = true; }

  status code() const noexcept { return code_; }

 private:
  friend detail::connection;

  struct stream {
    body_producer producer;
    std::optional<std::uint64_t> length;
  };

  static status checked(status code);

  status code_ = status::ok;
  bool closes_ = false;
  std::string_view type_;
  std::string field_lines_;
  std::string body_;
  std::unique_ptr<stream> stream_;
};

class request;

/// Answers requests. Many calls run at once, on any workers. An exception is reported, and
/// answered with 500.
using handler = std::function<task<response>(request&)>;

}  // namespace ringlet::net::http
