#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/event.hpp>
#include <ringlet/net/http/response.hpp>
#include <ringlet/net/http/transport.hpp>
#include <ringlet/net/serve.hpp>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace ringlet::net::tls {
class server_context;
}

namespace ringlet::net::http {

struct server_options {
  /// Bytes in the request line and the headers together, from 64 to 2³⁰. More get 414 or 431.
  std::size_t max_header_size = std::size_t{64} << 10;

  /// Bytes in a request's body. More get 413.
  std::uint64_t max_body_size = std::uint64_t{32} << 20;

  /// For a request's headers, from their first byte. For the first request it runs from the
  /// connection's start, and so covers a TLS handshake.
  delay header_timeout = std::chrono::seconds(10);

  /// How long the server waits for each 64 KiB of a request's body.
  delay body_timeout = std::chrono::seconds(30);

  /// How long it waits for the client to take each 256 KiB of a response.
  delay send_timeout = std::chrono::seconds(60);

  /// Between a response and the next request.
  delay idle_timeout = std::chrono::seconds(60);

  /// How long it discards what a client still sends, before closing. Closing on unread bytes would
  /// reset the connection, and could destroy the last response.
  delay linger = std::chrono::seconds(5);

  /// The limit on connections, and the time to drain. Only `serve` uses it.
  serve_options connections{};
};

namespace detail {

/// What all the connections of a server share.
struct service {
  handler answer;
  server_options options;
  std::atomic<bool> is_draining{false};  ///< Unlike the event, it can be read without a lock.
  event drain_began{};
};

/// Cancelling it cuts the connection.
task<> converse(transport& link, const service& shared, clock::time_point header_deadline);

}  // namespace detail

/// Speaks HTTP/1.1 on connections that you accept yourself, such as those of a Unix socket. For a
/// TCP port, `serve` does it all. It must outlive its connections.
class server {
 public:
  /// Throws `std::invalid_argument` for an empty handler or an option that is out of range.
  explicit server(handler answer, const server_options& options = {});

  /// Answers the requests of `peer` until the connection ends. The first one's headers are due by
  /// `header_deadline`. Cancelling it cancels the handler and cuts the connection.
  template <stream Stream>
  task<> serve(Stream peer, clock::time_point header_deadline) const {
    detail::transport_over<Stream> link(std::move(peer));
    co_await detail::converse(link, shared_, header_deadline);
  }

  template <stream Stream>
  task<> serve(Stream peer) const {
    return serve(std::move(peer), shared_.options.header_timeout.from_now());
  }

  /// Closes idle connections at once, and each other one after its current response, which says
  /// `Connection: close`. Any thread may call it.
  void drain() noexcept;

 private:
  detail::service shared_;
};

/// Serves HTTP/1.1 on a port. Cancelling it closes the listener, drains like `server::drain`,
/// cancels what is left after `options.connections.drain`, and unwinds when that has stopped.
/// Otherwise it ends only by throwing, like `server`'s constructor or `net::serve`.
task<> serve(tcp_listener listener, handler answer, server_options options = {});

/// The same over TLS, if ringlet was built with it. A failed handshake ends only its connection.
task<> serve(tcp_listener listener, tls::server_context context, handler answer,
             server_options options = {});

}  // namespace ringlet::net::http
