#pragma once

#include <ringlet/io/chunk.hpp>
#include <ringlet/net/http/server.hpp>

#include "outlet.hpp"
#include "request_reader.hpp"

#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace ringlet::net::http::detail {

/// The receiving half of a connection: it feeds the reader, keeps the bytes that a request points
/// into, and bounds the waits inside a request. Cancelling any of its waits consumes nothing.
class intake {
 public:
  intake(transport& link, outlet& out, const server_options& options) noexcept
      : link_(link),
        out_(out),
        options_(options),
        reader_(options.max_header_size, options.max_body_size) {}

  request_reader& reader() noexcept { return reader_; }
  const transport& link() const noexcept { return link_; }

  /// Feeds the reader. False if the stream has ended or failed.
  bool accept(result<io::chunk> received);

  /// For an idle connection: lets go of every buffer.
  void release() noexcept;

  /// Receives until the reader has a head. False if it was refused, or the stream has ended.
  task<bool> rest_of_head(request_head& head, clock::time_point deadline);

  void begin_body(const request_head& head) noexcept {
    owes_continue_ = head.expects_continue && !reader_.body_is_done();
    head_is_pinned_ = false;
    collected_.clear();
    collected_was_given_ = false;
    renew_patience();
  }

  /// Whether the client still waits to be asked for the body.
  bool owes_continue() const noexcept { return owes_continue_; }
  void queue_continue();
  void forgo_continue() noexcept { owes_continue_ = false; }

  task<result<std::string_view>> read_some();
  task<result<std::string>> read_body();

  /// Drops the part of the body that is here already.
  void skip_received_body() noexcept;

  /// Drops all the rest of it. False if that failed.
  task<bool> skip_body();

 private:
  task<result<std::string_view>> next_piece();
  task<> receive_body();
  void renew_patience() noexcept {
    patience_ = options_.body_timeout.length();
    received_since_renewal_ = 0;
  }

  transport& link_;
  outlet& out_;
  const server_options& options_;
  request_reader reader_;
  io::chunk latest_;
  io::chunk with_head_;  ///< Once the body has gone on into later chunks.
  bool head_is_pinned_ = false;
  bool owes_continue_ = false;
  bool collected_was_given_ = false;
  std::string collected_;  ///< What `read_body` has so far.
  clock::duration patience_{};
  std::size_t received_since_renewal_ = 0;
  std::error_code stream_error_;
};

}  // namespace ringlet::net::http::detail
