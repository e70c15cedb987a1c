#pragma once

#include <ringlet/net/tcp_stream.hpp>

#include "membership/engine.hpp"
#include "wire/stream_reader.hpp"

#include <cstddef>
#include <optional>

namespace ringlet::gossip::detail {

/// A stream that carries messages. One task may send while another receives.
class connection {
 public:
  enum class side : std::uint8_t { caller, listener };

  connection(engine& node, net::tcp_stream stream, side own) noexcept;
  connection(connection&& other) noexcept;
  ~connection();

  /// Cancelling it abandons the attempt.
  static task<result<connection>> open(engine& node, net::endpoint to);

  /// After a cancellation the stream is of no more use.
  task<result<>> send(const wire::stream_message& message);

  /// Yields a message that is valid until the next call, or none at the stream's end. Cancelling it
  /// consumes nothing.
  task<result<std::optional<wire::stream_message>>> receive();

  /// Sends a request, and yields the reply if it is a `Reply`.
  template <class Reply>
  task<result<Reply>> ask(const wire::stream_message& request) {
    // A peer that hangs up early may have said why.
    std::ignore = co_await send(request);
    auto answer = co_await receive();
    if (!answer) co_return failure_in(answer);
    if (std::optional<wire::stream_message>& message = *answer)
      if (Reply* wanted = std::get_if<Reply>(&*message)) co_return std::move(*wanted);
    co_return failure_in(answer);
  }

  /// What went wrong, for an answer that is not the one that was hoped for.
  static std::error_code failure_in(const result<std::optional<wire::stream_message>>& answer);

  /// Whether bytes have come since the last message or invalid input.
  bool is_amid_message() const noexcept { return is_amid_message_; }

  net::tcp_stream& stream() noexcept { return stream_; }

 private:
  /// False if all connections together now hold too much.
  bool account_for(std::size_t bytes) noexcept;

  engine& node_;
  net::tcp_stream stream_;
  wire::stream_reader reader_;
  bool owes_label_;
  bool is_amid_message_ = false;
  std::size_t accounted_ = 0;
};

/// The text of the error with which a listener vetoes a join.
inline constexpr std::string_view veto_text = "the join was vetoed";

}  // namespace ringlet::gossip::detail
