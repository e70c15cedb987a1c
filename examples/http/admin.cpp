#include "admin.hpp"

#include <ringlet/metrics.hpp>
#include <ringlet/net/http.hpp>
#include <ringlet/task_dump.hpp>

#include <strings.h>

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

namespace examples {
namespace {

namespace http = ringlet::net::http;
using ringlet::task;
using ringlet::net::endpoint;
using ringlet::net::tcp_listener;

task<http::response> metrics(http::request& /*request*/) {
  co_return http::response(ringlet::to_prometheus(ringlet::current_metrics()),
                           "text/plain; version=0.0.4; charset=utf-8");
}

task<http::response> tasks(http::request& /*request*/) {
  co_return http::response(ringlet::dump_tasks().to_string());
}

}  // namespace

bool names_loopback(std::string_view host_and_port) {
  const std::size_t colon = host_and_port.find_last_not_of("0123456789");
  const bool has_port = colon != std::string_view::npos && host_and_port[colon] == ':';
  const std::string host(has_port ? host_and_port.substr(0, colon) : host_and_port);
  if (strcasecmp(host.c_str(), "localhost") == 0) return true;
  const auto numeric = endpoint::parse(host, 0);
  if (!numeric) return false;
  return numeric->is_v6() ? *numeric == endpoint::loopback_v6(0) : host.starts_with("127.");
}

tcp_listener bind_admin_port(const std::string& port) {
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), number);
  if (error != std::errc() || end != port.data() + port.size())
    throw std::invalid_argument("--admin-port must be a number from 0 to 65535, not '" + port +
                                "'");
  auto listener = tcp_listener::bind(endpoint::loopback(number));
  if (!listener) throw std::system_error(listener.error(), "--admin-port " + port);
  return std::move(*listener);
}

task<> serve_admin(tcp_listener listener) {
  std::printf("admin on %s\n", listener.local_endpoint().to_string().c_str());
  std::fflush(stdout);

  http::router routes;
  routes.get("/metrics", metrics).get("/tasks", tasks);
  const auto answer = [&routes](http::request& request) -> task<http::response> {
    // A web page whose own name has been pointed at 127.0.0.1 could otherwise read the answers.
    if (!names_loopback(request.host()))
      co_return http::response(http::status::forbidden,
                               "the Host header must be localhost or a loopback address\n");
    co_return co_await routes(request);
  };
  const http::server_options options{.connections = {.drain = std::chrono::seconds(0)}};
  co_await http::serve(std::move(listener), answer, options);
}

}  // namespace examples
