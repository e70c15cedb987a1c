#pragma once

#include <ringlet/net/http.hpp>

#include "support/sockets.hpp"

#include <string>
#include <string_view>
#include <utility>

namespace test {

namespace http = ringlet::net::http;

/// Of each `Date` header, whose value changes.
inline std::string without_dates(std::string text) {
  for (std::size_t at = 0; (at = text.find("\r\nDate: ", at)) != std::string::npos;)
    text.erase(at, text.find("\r\n", at + 2) - at);
  return text;
}

inline std::string get(std::string_view target, std::string_view more_headers = "") {
  return "GET " + std::string(target) + " HTTP/1.1\r\nHost: h\r\n" + std::string(more_headers) +
         "\r\n";
}

inline std::string post(std::string_view target, std::string_view headers, std::string_view body) {
  return "POST" + get(target, headers).substr(3) + std::string(body);
}

/// A text response as the server writes it, without its date.
inline std::string reply(const std::string& body, const std::string& more_headers = "",
                         const std::string& status = "200 OK") {
  return "HTTP/1.1 " + status + "\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: " +
         std::to_string(body.size()) + "\r\n" + more_headers + "\r\n" + body;
}

inline constexpr const char* closing = "Connection: close\r\n";
inline constexpr const char* chunked = "Transfer-Encoding: chunked\r\n";

/// Blocks the test's own thread, so that Catch2's macros can be used around it.
class http_client {
 public:
  http_client(ringlet::runtime& runtime, const net::endpoint& server)
      : stream(runtime.block_on(net::tcp_stream::connect(server)).value()), runtime_(runtime) {}

  void send(std::string text) { runtime_.block_on(test::send(stream, std::move(text))); }

  std::string read_through(std::string_view last) {
    std::string text;
    while (!text.ends_with(last)) {
      const auto piece = runtime_.block_on(stream.receive()).value();
      if (piece.empty()) break;
      text += piece.text();
    }
    return without_dates(std::move(text));
  }

  std::string read_to_end() { return without_dates(runtime_.block_on(test::read_to_end(stream))); }

  net::tcp_stream stream;

 private:
  ringlet::runtime& runtime_;
};

class http_server {
 public:
  explicit http_server(http::handler answer, const http::server_options& options = {},
                       unsigned threads = 4)
      : runtime(test::options(threads)) {
    net::tcp_listener listener = listen();
    address_ = listener.local_endpoint();
    serving = runtime.spawn(http::serve(std::move(listener), std::move(answer), options));
  }

  http_client connect() { return {runtime, address_}; }

  /// All that a connection answers to `requests` and a half-close.
  std::string ask(std::string requests) {
    http_client client = connect();
    client.send(std::move(requests));
    runtime.block_on(client.stream.shutdown_send()).value();
    return client.read_to_end();
  }

  ringlet::runtime runtime;
  ringlet::join_handle<> serving;

 private:
  net::endpoint address_;
};

inline task<http::response> say_path(http::request& asked) {
  co_return http::response(std::string(asked.path()));
}

inline task<http::response> say_body(http::request& asked) {
  co_return http::response((co_await asked.read_body()).value());
}

}  // namespace test
