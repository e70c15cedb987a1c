// The echo, HTTP and HTTPS ports of a peer.
#include <ringlet/named.hpp>
#include <ringlet/net/http.hpp>
#include <ringlet/net/tls.hpp>
#include <ringlet/spawn.hpp>
#include <ringlet/task_group.hpp>
#include <ringlet/when_all.hpp>

#include "streams.hpp"

#include <sys/socket.h>

#include <memory>

namespace soak {
namespace {

namespace http = net::http;
namespace tls = net::tls;

/// Errors are left to the client, which knows whether it has caused them.
template <class Stream>
task<> echo(Stream& link, net::tcp_stream& transport, echo_plan plan, dice& luck) {
  for (std::size_t received = 0;;) {
    const auto next = co_await persist(luck, tally::cut_receives, [&] { return link.receive(); });
    if (!next) co_return;
    if (next->empty()) break;
    received += next->size();
    if (plan.reset_after != 0 && received >= plan.reset_after) {
      transport.set_reset_on_close(true).value();
      co_return;
    }
    if (!co_await send_all(link, next->text(), luck)) co_return;
  }
  static_cast<void>(co_await link.shutdown_send());
}

task<> follow_plan(net::tcp_stream link, tls::server_context context) {
  echo_plan plan;
  if (!co_await link.read_exact({&plan, sizeof plan})) co_return;
  dice luck(plan.seed);
  if (plan.is_narrow) narrow(link);
  if (!plan.encrypts) co_return co_await echo(link, link, plan, luck);

  const ringlet::delay limit = plan.cuts_handshake ? luck.moment() : ringlet::delay::forever();
  auto secure = co_await ringlet::timeout(limit, tls::accept(std::move(link), context));
  if (was_cut(secure)) tally::cut_handshakes.add();
  if (secure) co_await echo(*secure, secure->transport(), plan, luck);
}

/// Not `net::serve`, which the HTTP ports use, because that never cancels an accept.
task<> serve_echo(net::tcp_listener listener, tls::server_context context, dice luck) {
  co_await ringlet::with_group([&](ringlet::task_group& connections) -> task<> {
    for (;;) {
      auto link = co_await persist(luck, tally::cut_accepts, [&] { return listener.accept(); });
      if (link.error() == std::errc::too_many_files_open) {
        tally::refused_accepts.add();
        co_await ringlet::sleep_for(5ms);
      } else {
        connections.spawn(follow_plan(std::move(link).value(), context));
      }
    }
  });
}

task<> write_in_pieces(http::body_writer& body, std::string_view rest) {
  dice luck(rest.size());
  while (!rest.empty()) {
    const std::string piece(rest.substr(0, luck.size(16) + (rest.size() / 8)));
    if (!co_await body.write(piece)) co_return;
    rest.remove_prefix(piece.size());
  }
}

task<> copy_body(http::request& asked, http::body_writer& body) {
  dice luck(asked.content_length().value_or(0));
  for (;;) {
    const auto piece =
        co_await persist(luck, tally::cut_receives, [&] { return asked.read_some(); });
    if (!piece || piece->empty() || !co_await body.write(*piece)) co_return;
  }
}

task<> release_later(std::shared_ptr<std::atomic<bool>> released) {
  co_await ringlet::sleep_for(30ms);
  *released = true;
  released->notify_one();
}

/// Blocks until another worker has taken over a task that was queued on this one.
void hold_worker() {
  static std::atomic<bool> one_is_held = false;
  if (one_is_held.exchange(true)) return;
  const auto released = std::make_shared<std::atomic<bool>>(false);
  ringlet::spawn(release_later(released)).detach();
  released->wait(false);
  tally::stuck.add();
  one_is_held = false;
}

http::router make_routes(std::string_view pattern, ringlet::file root) {
  using answer = task<http::response>;
  const auto slice = [pattern](const http::request& asked) {
    return pattern.substr(std::stoul(asked.param("start")), std::stoul(asked.param("size")));
  };
  const auto streamed = [](http::body_producer producer) {
    return http::response::streamed(http::status::ok, http::binary, std::move(producer));
  };

  http::router routes;
  routes.get("/whole/{start}/{size}", [=](http::request& asked) -> answer {
    co_return http::response(std::string(slice(asked)));
  });
  routes.get("/stuck/{start}/{size}", [=](http::request& asked) -> answer {
    hold_worker();
    co_return http::response(std::string(slice(asked)));
  });
  routes.get("/streamed/{start}/{size}", [=](http::request& asked) -> answer {
    co_return streamed(
        [&](http::body_writer& body) { return write_in_pieces(body, slice(asked)); });
  });
  routes.post("/whole", [](http::request& asked) -> answer {
    co_return http::response((co_await asked.read_body()).value());
  });
  routes.post("/streamed", [=](http::request& asked) -> answer {
    co_return streamed([&](http::body_writer& body) { return copy_body(asked, body); });
  });
  routes.get("/files/*", http::static_files(std::move(root)));
  return routes;
}

task<> serve_all(const setting& given, net::tcp_listener echo_port, net::tcp_listener http_port,
                 net::tcp_listener https_port, dice luck) {
  const auto context =
      tls::server_context::from_files(given.folder + "/certificate", given.folder + "/key",
                                      {.handshake_timeout = 24h})
          .value();
  const http::router routes =
      make_routes(given.pattern, (co_await ringlet::file::open(given.folder)).value());

  // No client is given up on, however slow the machine is.
  const http::server_options patient{.header_timeout = 24h,
                                     .body_timeout = 24h,
                                     .send_timeout = 24h,
                                     .idle_timeout = 24h,
                                     .linger = 24h,
                                     .connections = {.drain = 50ms}};
  co_await ringlet::when_all(
      ringlet::named("echo port", serve_echo(std::move(echo_port), context, luck)),
      ringlet::named("HTTP port", http::serve(std::move(http_port), routes, patient)),
      ringlet::named("HTTPS port", http::serve(std::move(https_port), context, routes, patient)));
}

}  // namespace

task<> run_servers(const setting& given, dice luck) {
  const addresses& own = given.peers[given.self];
  const auto listen = [](net::endpoint at) {
    net::tcp_listener port = net::tcp_listener::bind(at).value();
    // Or the kernel would take a whole response for a client that does not read.
    port.set_option(SOL_SOCKET, SO_SNDBUF, 128 << 10).value();
    return port;
  };
  return serve_all(given, listen(own.echo), listen(own.http), listen(own.https), luck);
}

}  // namespace soak
