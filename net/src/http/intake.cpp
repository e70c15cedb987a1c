#include "intake.hpp"

#include <ringlet/error.hpp>
#include <ringlet/timeout.hpp>

#include <memory>

namespace ringlet::net::http::detail {
namespace {

/// A timeout that every byte renewed would let a trickle hold a connection for ever.
constexpr std::size_t bytes_that_renew_patience = std::size_t{64} << 10;

constexpr std::string_view go_ahead = "HTTP/1.1 100 Continue\r\n\r\n";

/// Takes the time that it waits off `patience`, also if it is cancelled.
task<result<io::chunk>> receive_within(clock::duration& patience, transport& link) {
  const auto charge = [began = clock::now()](clock::duration* left) {
    *left -= clock::now() - began;
  };
  const std::unique_ptr<clock::duration, decltype(charge)> at_the_end(&patience, charge);
  co_return co_await timeout(patience, link.receive());
}

}  // namespace

bool intake::accept(result<io::chunk> received) {
  if (!received || received->empty()) {
    stream_error_ = received ? make_error_code(errc::unexpected_end) : received.error();
    return false;
  }
  latest_ = std::move(*received);
  reader_.feed(latest_.text());
  return true;
}

void intake::release() noexcept {
  reader_.release();
  latest_ = {};
  with_head_ = {};
  if (collected_.capacity() > std::string().capacity()) std::string().swap(collected_);
}

task<bool> intake::rest_of_head(request_head& head, clock::time_point deadline) {
  while (!reader_.refused()) {
    if (accept(co_await timeout(deadline, link_.receive()))) {
      if (reader_.next_head(head)) co_return true;
    } else if (stream_error_ == std::errc::timed_out) {
      reader_.refuse({status::request_timeout, "the headers took too long"});
    } else {
      reader_.refuse({status::bad_request, "the headers ended early"});
    }
  }
  co_return false;
}

void intake::queue_continue() {
  if (!std::exchange(owes_continue_, false)) return;
  out_.stamp();  // For the reply that follows it.
  out_.pending().append(go_ahead);
}

task<> intake::receive_body() {
  if (!std::exchange(head_is_pinned_, true)) with_head_ = std::move(latest_);
  if (accept(co_await receive_within(patience_, link_))) {
    received_since_renewal_ += latest_.size();
    if (received_since_renewal_ >= bytes_that_renew_patience) renew_patience();
  } else if (stream_error_ == std::errc::timed_out) {
    reader_.refuse({status::request_timeout, "the body took too long"});
  } else {
    reader_.refuse({status::bad_request, "the body ended early"});
  }
}

task<result<std::string_view>> intake::next_piece() {
  if (owes_continue_) {
    // Not through the outlet, which a cancellation would break.
    const io::send_result sent = co_await timeout(options_.send_timeout, link_.send(go_ahead));
    owes_continue_ = false;
    if (!sent) {
      stream_error_ = sent.error();
      reader_.refuse({status::bad_request, "the body could not be asked for"});
    }
  }
  for (;;) {
    const std::string_view piece = reader_.next_body_piece();
    if (const std::optional<refusal>& refused = reader_.refused()) {
      if (stream_error_) co_return stream_error_;
      co_return refused->code == status::bad_request ? std::errc::bad_message
                                                     : std::errc::message_size;
    }
    if (!piece.empty() || reader_.body_is_done()) co_return piece;
    co_await receive_body();
  }
}

task<result<std::string_view>> intake::read_some() {
  if (!collected_.empty() && !std::exchange(collected_was_given_, true))
    co_return std::string_view(collected_);
  co_return co_await next_piece();
}

task<result<std::string>> intake::read_body() {
  if (std::exchange(collected_was_given_, false)) collected_.clear();
  for (;;) {
    const result<std::string_view> piece = co_await next_piece();
    if (!piece) co_return piece.error();
    if (piece->empty()) co_return std::exchange(collected_, {});
    collected_ += *piece;
  }
}

void intake::skip_received_body() noexcept {
  while (!reader_.next_body_piece().empty()) {
  }
}

task<bool> intake::skip_body() {
  for (;;) {
    const result<std::string_view> piece = co_await next_piece();
    if (!piece || piece->empty()) co_return piece.has_value();
  }
}

}  // namespace ringlet::net::http::detail
