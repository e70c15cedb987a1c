#include <ringlet/net/http/server.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/when_all.hpp>

#if RINGLET_HTTP_OVER_TLS
#include <ringlet/net/tls.hpp>
#include <ringlet/timeout.hpp>
#endif

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <memory>
#include <stdexcept>

namespace ringlet::net::http {
namespace {

using namespace std::chrono_literals;

task<> drain_when_cancelled(server& running) {
  const auto drain = [](server* cancelled) { cancelled->drain(); };
  const std::unique_ptr<server, decltype(drain)> on_unwinding(&running, drain);
  co_await sleep_for(delay::forever());
}

task<> accept_for(server& running, tcp_listener listener, connection_handler greet,
                  serve_options options) {
  // The kernel otherwise wakes a sender only when a third of up to 4 MiB has gone, and a slow but
  // steady reader would run into the send timeout. Connections inherit it.
  constexpr int most_unsent = 256 << 10;
  listener.set_option(IPPROTO_TCP, TCP_NOTSENT_LOWAT, most_unsent).value();
  co_await when_all(drain_when_cancelled(running),
                    net::serve(std::move(listener), std::move(greet), options));
}

}  // namespace

server::server(handler answer, const server_options& options)
    : shared_{.answer = std::move(answer), .options = options} {
  if (!shared_.answer) throw std::invalid_argument("an HTTP server needs a handler");
  if (options.max_header_size < 64 || options.max_header_size > (std::size_t{1} << 30))
    throw std::invalid_argument("max_header_size must be from 64 bytes to 1 GiB");
  for (const delay limit :
       {options.header_timeout, options.body_timeout, options.send_timeout, options.idle_timeout}) {
    if (limit.length() < 1ms)
      throw std::invalid_argument("an HTTP timeout must be at least 1 ms, or delay::forever()");
  }
}

void server::drain() noexcept {
  shared_.is_draining.store(true);
  shared_.drain_began.set();
}

task<> serve(tcp_listener listener, handler answer, server_options options) {
  server running(std::move(answer), options);
  const auto greet = [&](tcp_stream peer) { return running.serve(std::move(peer)); };
  co_await accept_for(running, std::move(listener), greet, options.connections);
}

#if RINGLET_HTTP_OVER_TLS
task<> serve(tcp_listener listener, tls::server_context context, handler answer,
             server_options options) {
  server running(std::move(answer), options);
  const auto greet = [&](tcp_stream peer) -> task<> {
    const clock::time_point deadline = options.header_timeout.from_now();
    auto secured = co_await timeout(deadline, tls::accept(std::move(peer), context));
    if (secured) co_await running.serve(std::move(*secured), deadline);
  };
  co_await accept_for(running, std::move(listener), greet, options.connections);
}
#endif

}  // namespace ringlet::net::http
