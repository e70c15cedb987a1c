#pragma once

#include <ringlet/net/endpoint.hpp>
#include <ringlet/net/http/request_head.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::net::http {

namespace detail {
class intake;
}

class router;

struct field {
  std::string_view name;
  std::string_view value;
};

/// What a client asks. It lives, with every view that it gives, until its response has been
/// written, so the producer of a streamed body may still use it.
class request {
 public:
  request(const detail::request_head& head, detail::intake& source) noexcept
      : head_(head), source_(source) {}
  request(const request&) = delete;
  request& operator=(const request&) = delete;
  ~request() = default;

  std::string_view method() const noexcept { return head_.method; }

  /// The target as it was sent, and its parts before and after `?`. None of them is decoded.
  std::string_view target() const noexcept { return head_.target; }
  std::string_view path() const noexcept { return head_.path; }
  std::string_view query() const noexcept { return head_.query; }

  /// The host and port that the client asked for. An HTTP/1.0 client may name none.
  std::string_view host() const noexcept { return head_.host; }

  /// The first header of this name, in any case.
  std::optional<std::string_view> header(std::string_view name) const noexcept;

  /// All of them, in the order in which they were sent.
  std::vector<field> headers() const;

  /// The segment of the path that `{name}` in the route matched, decoded: it may hold a `/` or be
  /// `..`. Throws `std::invalid_argument` if the route has no such name.
  std::string param(std::string_view name) const;

  /// What the `*` of the route matched, not decoded. Without a router, the path after its `/`.
  std::string_view rest_of_path() const noexcept { return rest_of_path_; }

  /// The first value of `name` in the query, decoded as a form's.
  std::optional<std::string> query_param(std::string_view name) const;

  /// Fails with `std::errc::not_supported` for a stream that has no IP address.
  result<endpoint> peer_endpoint() const noexcept;

  /// Empty for a chunked body, and where the client named no length.
  std::optional<std::uint64_t> content_length() const noexcept { return head_.content_length; }

  /// Yields the next piece of the body, which is valid until the next read, and empty at the end.
  /// The first read tells a client that sent `Expect: 100-continue` to go on. One task may read at
  /// a time. Cancelling it consumes nothing.
  ///
  /// It fails with `std::errc::bad_message`, `message_size` or `timed_out`, `errc::unexpected_end`,
  /// or the stream's error. The client then gets the fitting 4xx, whatever the handler returns or
  /// throws, so calling `value()` is all the handling that most handlers need.
  task<result<std::string_view>> read_some();

  /// Yields the rest of the body, or fails like `read_some`. Cancelling it keeps what has arrived
  /// for the next read.
  task<result<std::string>> read_body();

 private:
  friend router;

  const detail::request_head& head_;
  detail::intake& source_;
  std::string_view route_;
  std::string_view rest_of_path_ = head_.path.substr(1);
};

}  // namespace ringlet::net::http
