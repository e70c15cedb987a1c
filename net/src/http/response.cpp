#include <ringlet/net/http/response.hpp>

#include "outlet.hpp"
#include "syntax.hpp"

#include <algorithm>

namespace ringlet::net::http {

using detail::equal_in_any_case;
using detail::line_end;

status response::checked(status code) {
  if (code < status::ok || static_cast<unsigned>(code) > 599)
    throw std::invalid_argument("a response's status must be from 200 to 599");
  return code;
}

response response::streamed(status code, media_type type, body_producer producer,
                            std::optional<std::uint64_t> length) {
  if (!producer) throw std::invalid_argument("a streamed response needs a producer");
  response made(code, {}, type);
  made.stream_ = std::make_unique<stream>(stream{std::move(producer), length});
  return made;
}

response& response::add_header(std::string_view name, std::string_view value) & {
  if (!detail::is_token(name)) throw std::invalid_argument("a header's name must be a token");
  if (!std::ranges::all_of(value, detail::fits_in_a_value))
    throw std::invalid_argument("the value of " + std::string(name) +
                                " holds CR, LF or another control character");
  for (const char* reserved : {"Content-Length", "Transfer-Encoding", "Connection", "Date"}) {
    if (equal_in_any_case(name, reserved))
      throw std::invalid_argument(std::string(reserved) + " is the server's to set");
  }
  if (equal_in_any_case(name, "Content-Type")) type_ = {};
  field_lines_.append(name).append(": ").append(value).append(line_end);
  return *this;
}

std::string_view body_writer::begin_piece(std::uint64_t size) {
  if (owed_) {
    if (size > *owed_) throw std::length_error("the body is longer than the response announced");
    *owed_ -= size;
  }
  if (!chunked_ || size == 0) return {};  // An empty chunk would end the body.
  out_.pending().append_number<16>(size);
  out_.pending().append(line_end);
  return line_end;
}

task<result<>> body_writer::write(io::bytes data) {
  if (out_.failure()) co_return out_.failure();
  const std::string_view suffix = begin_piece(data.size());
  if (detail::outlet::is_worth_copying(data)) {
    out_.pending().append(data);
  } else if (!co_await out_.flush(data)) {
    co_return out_.failure();
  }
  out_.pending().append(suffix);
  co_return co_await out_.flush();
}

task<result<>> body_writer::write_file(const file& source, std::uint64_t offset,
                                       std::uint64_t count) {
  if (out_.failure()) co_return out_.failure();
  const std::string_view suffix = begin_piece(count);
  if (!co_await out_.flush(source, offset, count)) co_return out_.failure();
  co_return co_await out_.flush(suffix);
}

void body_writer::finish() {
  if (owed_.value_or(0) > 0)
    throw std::length_error("the body is shorter than the response announced");
  if (chunked_) out_.pending().append("0\r\n\r\n");
}

}  // namespace ringlet::net::http
