// An HTTP server that is also a member of a cluster, until SIGTERM or SIGINT. Its page shows the
// whole cluster, although no node is in charge: dashboard.cpp has how each of them learns it.
#include <ringlet/net/http.hpp>
#include <ringlet/ringlet.hpp>

#include "dashboard.hpp"
#include "gossip/membership.hpp"
#include "http/admin.hpp"
#include "page.hpp"
#include "printable.hpp"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <exception>
#include <string>
#include <utility>

namespace {

namespace gossip = ringlet::gossip;
namespace http = ringlet::net::http;
using examples::dashboard;
using ringlet::task;

task<http::response> show_page(http::request& /*request*/) {
  co_return http::response(examples::page_html, http::html)
      .add_header("Content-Security-Policy", examples::page_policy);
}

task<http::response> show_status(const dashboard& board) {
  co_return http::response(board.to_json(), http::json).add_header("Cache-Control", "no-store");
}

bool is_prime(unsigned number) {
  for (unsigned divisor = 2; divisor * divisor <= number; ++divisor)
    if (number % divisor == 0) return false;
  return number >= 2;
}

// Something to be busy with. A free worker may steal either half.
task<unsigned> count_primes(unsigned from, unsigned to) {
  if (to - from == 1) co_return is_prime(from) ? 1 : 0;
  const unsigned middle = from + ((to - from) / 2);
  auto [low, high] =
      co_await ringlet::when_all(count_primes(from, middle), count_primes(middle, to));
  co_return low + high;
}

task<http::response> work(http::request& /*request*/) {
  co_return http::response(std::to_string(co_await count_primes(0, 2000)) + " primes\n");
}

/// A browser lets any site POST to any address, but it says which site that is.
bool is_cross_site(const http::request& request) {
  const auto origin = request.header("Origin");
  const auto site = request.header("Sec-Fetch-Site");
  return (origin && *origin != "http://" + std::string(request.host())) ||
         (site && *site != "same-origin");
}

task<http::response> post_message(gossip::node& node, http::request& request) {
  if (is_cross_site(request))
    co_return http::response(http::status::forbidden, "another site's page may not post here\n");

  // If the body is too large, the server sends 413 itself.
  std::string text = (co_await request.read_body()).value();
  if (text.empty() || !examples::is_utf8(text))
    co_return http::response(http::status::bad_request, "the body must be some text, in UTF-8\n");

  // A broadcast waits while the cluster is far behind. One that is cancelled sends nothing.
  const auto sent = co_await ringlet::timeout(
      std::chrono::seconds(5), node.broadcast(examples::message_topic, std::move(text)));
  if (!sent)
    co_return http::response(http::status::service_unavailable,
                             "not sent: " + sent.error().message() + "\n");
  co_return http::response(http::status::accepted);
}

task<> serve_http(ringlet::net::tcp_listener listener, ringlet::net::serve_options serving,
                  gossip::node& node, dashboard& board) {
  http::router routes;
  routes.get("/", show_page)
      .get("/status", [&](http::request&) { return show_status(board); })
      .get("/work", work)
      .post("/broadcast", [&](http::request& request) { return post_message(node, request); });

  const bool is_local = examples::names_loopback(listener.local_endpoint().to_string());
  const auto answer = [&](http::request& request) -> task<http::response> {
    // A site whose own name has been pointed at 127.0.0.1 would otherwise pass for this one.
    if (is_local && !examples::names_loopback(request.host()))
      co_return http::response(http::status::forbidden, "this server answers only as localhost\n");

    // Watching the load should not add to it.
    if (request.path() != "/status") board.count_request();
    co_return co_await routes(request);
  };
  const http::server_options options{.max_body_size = dashboard::longest_message,
                                     .connections = serving};
  co_await http::serve(std::move(listener), answer, options);
}

task<> join(examples::membership& cluster, const examples::gossip_flags& flags,
            examples::output& out) {
  co_await cluster.join(flags);
  co_await out.member("ready", cluster.node().self());
}

task<> run(const examples::gossip_flags& flags, const examples::server_flags& server,
           ringlet::signal_set& stop) {
  // From here on, the node probes and gossips in the background.
  examples::membership cluster = co_await examples::membership::start(flags);
  gossip::node& node = cluster.node();

  ringlet::net::tcp_listener listener = examples::listen(server);
  dashboard board(node, listener.local_endpoint(), flags.runtime.mode);
  examples::output out(flags);

  // Tasks are lazy, so all of these have subscribed before the join begins.
  auto duties = ringlet::when_all(
      serve_http(std::move(listener), server.serving, node, board),
      board.follow_cluster(node.subscribe(), node.subscribe(examples::message_topic)),
      examples::print_member_events(node.subscribe(), out), examples::print_messages(cluster, out),
      join(cluster, flags, out));

  // A signal wins the race and cancels them, which lets the requests in progress finish.
  co_await ringlet::when_any(std::move(duties), stop.next());

  // Then the others are told that this is no crash. A second signal cuts that short.
  co_await ringlet::when_any(cluster.leave(), stop.next());
}

}  // namespace

int main(int argc, char** argv) try {
  examples::prepare_console();
  examples::server_flags server;
  const examples::gossip_flags flags = examples::parse_gossip_flags(
      "A member of a cluster that serves GET /, GET /status, GET /work and POST /broadcast.", argc,
      argv, server);
  ringlet::signal_set stop{SIGINT, SIGTERM};
  ringlet::runtime(flags.runtime).block_on(run(flags, server, stop));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cluster-server: %s\n", error.what());
  return 1;
}
