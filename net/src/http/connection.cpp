// One connection's life: requests in, responses out, and a close that loses none of them.
#include <ringlet/log.hpp>
#include <ringlet/net/http/request.hpp>
#include <ringlet/net/http/server.hpp>
#include <ringlet/task_group.hpp>
#include <ringlet/timeout.hpp>
#include <ringlet/when_any.hpp>

#include "date.hpp"
#include "intake.hpp"
#include "outlet.hpp"
#include "syntax.hpp"
#include "watchdog.hpp"

#include <fmt/format.h>

#include <optional>
#include <source_location>
#include <utility>

namespace ringlet::net::http::detail {
namespace {

/// Past this, the replies of a pipeline are sent before more are made.
constexpr std::size_t most_pending = std::size_t{32} << 10;

enum class next_step : std::uint8_t {
  go_on,
  close,   ///< Nothing more will come from the client.
  linger,  ///< Close, but the client may still be sending.
  cut,     ///< Close without the goodbye that would pass a broken response off as whole.
};

enum class framing : std::uint8_t { no_body, length, chunked, until_close };

void report_exception(std::string_view who, const request_head& head,
                      std::source_location origin = std::source_location::current()) {
  constexpr std::size_t longest_quote = 200;
  report(fmt::format("{} for {} {} threw", who, head.method.substr(0, longest_quote),
                     head.path.substr(0, longest_quote)),
         std::current_exception(), origin);
}

response explain(const refusal& why) { return {why.code, fmt::format("{}\n", why.cause)}; }

task<> discard_to_end(transport& link) {
  for (;;) {
    const result<io::chunk> received = co_await link.receive();
    if (!received || received->empty()) co_return;
  }
}

}  // namespace

class connection {
 public:
  connection(transport& link, const service& shared, clock::time_point header_deadline) noexcept
      : link_(link), shared_(shared), first_deadline_(header_deadline) {}
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection() {
    if (end_means_whole_) link_.reset_on_close();
  }

  /// Yields how to end.
  task<next_step> run(task_group& couriers) {
    couriers_ = &couriers;
    const auto [ended, was_idle] = co_await when_any(answer_all(), watchdog_.run());
    couriers.cancel();
    if (was_idle) co_return *was_idle ? next_step::close : next_step::cut;
    co_return ended.value_or(next_step::cut);
  }

 private:
  task<next_step> answer_all() {
    do {
      if (!co_await receive_first()) co_return next_step::close;
    } while (!in_.reader().has_next());
    for (;;) {
      const next_step next = co_await answer_received();
      if (next == next_step::cut || !co_await out_.flush()) co_return next_step::cut;
      if (next != next_step::go_on) co_return next;

      in_.release();
      if (!watchdog_.begin_pause()) co_return next_step::linger;
      result<io::chunk> received = co_await link_.receive();
      if (!watchdog_.end_pause() || !in_.accept(std::move(received))) co_return next_step::close;
    }
  }

  /// A drain waits for this too: a client does not expect a new connection to close under it.
  task<bool> receive_first() {
    co_return in_.accept(co_await timeout(header_deadline(), link_.receive()));
  }

  clock::time_point header_deadline() const noexcept {
    return first_deadline_ ? *first_deadline_ : shared_.options.header_timeout.from_now();
  }

  /// Answers every request that has begun to arrive. The last replies may be left pending.
  task<next_step> answer_received() {
    next_step next = next_step::go_on;
    while (next == next_step::go_on && in_.reader().has_next()) {
      request_head head;
      if (!in_.reader().next_head(head) && !co_await wait_for_head(head)) co_return refuse(head);
      first_deadline_.reset();
      in_.begin_body(head);
      // Reading the body will send `100 Continue`, which must not overtake a reply.
      if (in_.owes_continue() && !co_await out_.flush()) co_return next_step::cut;

      request asked(head, in_);
      std::optional<response> reply;
      const bool lends = !out_.pending().empty();
      if (lends) out_.lend(*couriers_);
      try {
        reply.emplace(co_await shared_.answer(asked));
      } catch (...) {
        reply.emplace(excuse(head));
      }
      if (lends && !out_.take_back()) co_await out_.courier_is_back();

      if (is_simple(*reply)) {
        next = queue(head, *reply);
      } else {
        next = co_await send(head, *reply);
      }
    }
    co_return next;
  }

  task<bool> wait_for_head(request_head& head) {
    if (in_.reader().refused() || !co_await out_.flush()) co_return false;
    co_return co_await in_.rest_of_head(head, header_deadline());
  }

  /// For the exception that is being handled.
  response excuse(const request_head& head) {
    if (!in_.reader().refused()) report_exception("the handler", head);
    return {status::internal_server_error, "the server failed to answer\n"};
  }

  next_step refuse(const request_head& head) {
    const std::optional<refusal>& why = in_.reader().refused();
    if (!why) return next_step::cut;
    queue(head, explain(*why));
    return next_step::linger;
  }

  /// Whether all that is left of the exchange is to add the reply to what is pending.
  bool is_simple(const response& reply) {
    return !reply.stream_ && outlet::is_worth_copying(reply.body_) && in_.reader().body_is_done() &&
           out_.pending().size() < most_pending && !out_.failure();
  }

  next_step queue(const request_head& head, const response& reply) {
    const next_step next = queue_head(head, reply);
    if (sends_body(head, reply)) out_.pending().append(reply.body_);
    return next;
  }

  task<next_step> send(const request_head& head, const response& reply) {
    const bool streams = reply.stream_ && sends_body(head, reply);
    if (streams) {
      // The producer may want the body, and after the head it is too late to ask for it.
      if (static_cast<unsigned>(reply.code_) < 300) in_.queue_continue();
    } else {
      in_.skip_received_body();
    }
    if (in_.reader().refused()) co_return refuse(head);

    const next_step next = queue_head(head, reply);
    in_.forgo_continue();
    if (!co_await out_.flush(sends_body(head, reply) ? reply.body_ : io::bytes()))
      co_return next_step::cut;
    if (streams && !co_await stream_body(head, reply)) co_return next_step::cut;
    if (next == next_step::go_on && !co_await in_.skip_body()) co_return next_step::linger;
    co_return next;
  }

  task<bool> stream_body(const request_head& head, const response& reply) {
    const framing frame = framing_of(head, reply);
    body_writer writer(out_, reply.stream_->length, frame == framing::chunked);
    end_means_whole_ = frame == framing::until_close;
    try {
      co_await reply.stream_->producer(writer);
      if (in_.reader().refused() || out_.failure()) co_return false;
      writer.finish();
    } catch (...) {
      if (!in_.reader().refused() && !out_.has_lost_client())
        report_exception("the body's producer", head);
      co_return false;
    }
    end_means_whole_ = false;
    co_return (co_await out_.flush()).has_value();
  }

  static framing framing_of(const request_head& head, const response& reply) noexcept {
    if (reply.code_ == status::no_content || reply.code_ == status::not_modified)
      return framing::no_body;
    if (!reply.stream_ || reply.stream_->length) return framing::length;
    return head.is_http_1_0 ? framing::until_close : framing::chunked;
  }

  static bool sends_body(const request_head& head, const response& reply) noexcept {
    return framing_of(head, reply) != framing::no_body && head.method != "HEAD";
  }

  next_step step_after(const request_head& head, const response& reply) noexcept {
    request_reader& reader = in_.reader();
    // Old clients send a line end after a body.
    const bool had_body = head.chunked || head.content_length.value_or(0) > 0;
    if (!head.keep_alive && !had_body && reader.body_is_done() && !reader.has_next())
      return next_step::close;
    // A client that was not asked for its body may send it or not, so nothing can follow.
    const bool must_end = !head.keep_alive || reply.closes_ || reader.refused() ||
                          (in_.owes_continue() && !reader.body_is_done()) ||
                          framing_of(head, reply) == framing::until_close ||
                          shared_.is_draining.load(std::memory_order_relaxed);
    return must_end ? next_step::linger : next_step::go_on;
  }

  next_step queue_head(const request_head& head, const response& reply) {
    const std::string_view date = date_line(out_.stamp());
    output_buffer& out = out_.pending();
    if (reply.code_ == status::ok) [[likely]] {
      out.append("HTTP/1.1 200 OK\r\n");
    } else {
      out.append("HTTP/1.1 ");
      out.append_number<10>(static_cast<unsigned>(reply.code_));
      out.append(" ");
      out.append(reason_phrase(reply.code_));
      out.append(line_end);
    }
    out.append(date);
    if (!reply.type_.empty()) {
      out.append("Content-Type: ");
      out.append(reply.type_);
      out.append(line_end);
    }
    out.append(reply.field_lines_);

    const framing frame = framing_of(head, reply);
    if (frame == framing::length) {
      out.append("Content-Length: ");
      out.append_number<10>(reply.stream_ ? reply.stream_->length.value_or(0) : reply.body_.size());
      out.append(line_end);
    } else if (frame == framing::chunked) {
      out.append("Transfer-Encoding: chunked\r\n");
    }

    const next_step next = step_after(head, reply);
    if (next != next_step::go_on) {
      out.append("Connection: close\r\n");
    } else if (head.is_http_1_0) {
      out.append("Connection: keep-alive\r\n");
    }
    out.append(line_end);
    return next;
  }

  transport& link_;
  const service& shared_;
  std::optional<clock::time_point> first_deadline_;
  task_group* couriers_ = nullptr;
  bool end_means_whole_ = false;  ///< A body that only the connection's end frames is under way.
  watchdog watchdog_{shared_};
  outlet out_{link_, watchdog_};
  intake in_{link_, out_, shared_.options};
};

namespace {

task<> close_gently(transport& link, next_step how, const server_options& options) {
  const result<> said = co_await timeout(options.send_timeout, link.shutdown_send());
  if (said && how == next_step::linger)
    static_cast<void>(co_await timeout(options.linger, discard_to_end(link)));
}

}  // namespace

task<> converse(transport& link, const service& shared, clock::time_point header_deadline) {
  connection talk(link, shared, header_deadline);
  const next_step how = co_await with_group([&](task_group& group) { return talk.run(group); });
  if (how != next_step::cut) co_await close_gently(link, how, shared.options);
}

}  // namespace ringlet::net::http::detail
