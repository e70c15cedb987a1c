// A small web service, until SIGTERM or SIGINT.
#include <ringlet/file.hpp>
#include <ringlet/net/http.hpp>
#include <ringlet/ringlet.hpp>
#if HAS_TLS
#include <ringlet/net/tls.hpp>
#endif

#include "admin.hpp"
#include "server_flags.hpp"

#include <charconv>
#include <csignal>
#include <cstdio>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>

namespace {

namespace http = ringlet::net::http;
using ringlet::task;

task<http::response> hello(http::request& /*request*/) {
  co_return http::response("Hello, World!");
}

task<http::response> echo(http::request& request) {
  // If the body is malformed, too large or too slow, the server sends the right error itself.
  std::string body = (co_await request.read_body()).value();
  co_return http::response(std::move(body), http::binary);
}

// It spreads over the free workers, and lets other requests run where none is free.
task<long> fib(unsigned n) {
  if (n < 2) co_return n;
  auto [a, b] = co_await ringlet::when_all(fib(n - 1), fib(n - 2));
  co_return a + b;
}

task<http::response> fibonacci(http::request& request) {
  const std::string text = request.param("n");
  unsigned n = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), n);
  if (error != std::errc() || end != text.data() + text.size() || n > 45)
    co_return http::response(http::status::bad_request, "N must be a number from 0 to 45\n");
  co_return http::response(std::to_string(co_await fib(n)));
}

struct settings {
  examples::server_flags flags;
  std::string root;
  std::string cert;
  std::string key;
  std::string admin_port = "none";
};

/// Binds the port at once, and returns the task that serves it.
task<> make_server(const settings& given, const http::router& routes) {
  const http::server_options options{.connections = given.flags.serving};
  if (given.cert.empty()) return http::serve(examples::listen(given.flags), routes, options);
#if HAS_TLS
  auto context =
      ringlet::net::tls::server_context::from_files(given.cert, given.key, {.alpn = {"http/1.1"}});
  if (!context)
    throw std::system_error(context.error(), "--cert " + given.cert + " --key " + given.key);
  return http::serve(examples::listen(given.flags), std::move(*context), routes, options);
#else
  throw std::invalid_argument("--cert needs a ringlet that was built with TLS");
#endif
}

task<> run(settings given) {
  http::router routes;
  routes.get("/", hello).post("/echo", echo).get("/fib/{n}", fibonacci);
  if (!given.root.empty()) {
    // The slash makes anything but a directory fail.
    auto root = co_await ringlet::file::open(given.root + "/");
    if (!root) throw std::system_error(root.error(), "--root " + given.root);
    routes.get("/files/*", http::static_files(std::move(*root)));
  }

  std::optional<ringlet::net::tcp_listener> admin_listener;
  if (given.admin_port != "none") admin_listener = examples::bind_admin_port(given.admin_port);
  task<> server = make_server(given, routes);

  // It goes before the requests that wait, and stays until the server has drained.
  ringlet::join_handle<> admin;
  if (admin_listener)
    admin =
        ringlet::spawn(ringlet::priority::high,
                       ringlet::named("admin", examples::serve_admin(std::move(*admin_listener))));
  co_await ringlet::named("http", std::move(server));
}

}  // namespace

int main(int argc, char** argv) try {
  settings given;
  given.flags = examples::parse_flags(
      "An HTTP/1.1 server: GET /, POST /echo, GET /fib/N and GET /files/PATH.", argc, argv,
      {{"--root", "The folder to serve under /files/", &given.root},
       {"--cert", "A PEM certificate chain; with --key it turns TLS on", &given.cert},
       {"--key", "The PEM private key of --cert", &given.key},
       {"--admin-port", "A port of 127.0.0.1 for /metrics and /tasks; 0 picks a free one",
        &given.admin_port}});
  if (given.cert.empty() != given.key.empty())
    throw std::invalid_argument("--cert and --key must be given together");

  ringlet::signal_set stop{SIGINT, SIGTERM};
  given.flags.runtime.dump_signal = SIGQUIT;
  ringlet::runtime runtime(given.flags.runtime);

  // A signal wins the race and cancels `serve`, which lets the requests in progress finish.
  runtime.block_on(ringlet::when_any(run(given), ringlet::named("shutdown signal", stop.next())));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "http-server: %s\n", error.what());
  return 1;
}
