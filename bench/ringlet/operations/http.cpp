// An HTTP server on a Unix socket, whose client does as little as it can.
#include <ringlet/net/http.hpp>

#include "streams.hpp"

namespace bench {
namespace {

namespace http = ringlet::net::http;
using ringlet::net::unix_stream;

/// Sends `question(i)` for each `i` below `count`, and reads until `last_words` each time.
task<long> visit(unix_stream peer, long count, auto question, std::string_view last_words) {
  std::string answer;
  long succeeded = 0;
  for (long i = 0; i < count; ++i) {
    (co_await peer.send(question(i))).value();
    for (answer.clear(); !answer.ends_with(last_words);) {
      const ringlet::io::chunk chunk = (co_await peer.receive()).value();
      if (chunk.empty()) co_return succeeded;
      answer += chunk.text();
    }
    succeeded += answer.starts_with("HTTP/1.1 200");
  }
  co_return succeeded;
}

task<long> served(http::handler answer, long count, auto question,
                  std::string_view last_words = "done\n") {
  const http::server server(std::move(answer));
  auto ends = unix_pair();
  co_return co_await beside(server.serve(std::move(ends.first)),
                            visit(std::move(ends.second), count, question, last_words));
}

std::string head(std::string_view method, std::string_view path, std::string_view field = "") {
  return fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\n{}\r\n", method, path, field);
}

task<long> posted(std::string request, long count, std::size_t size) {
  const auto take = [size](http::request& asked) -> task<http::response> {
    const bool is_whole = (co_await asked.read_body()).value().size() == size;
    co_return http::response(is_whole ? http::status::ok : http::status::bad_request, "done\n");
  };
  co_return co_await served(take, count, [&](long) { return std::string_view(request); });
}

task<long> posts(long count, std::size_t size) {
  const std::string length = fmt::format("Content-Length: {}\r\n", size);
  return posted(head("POST", "/", length) + std::string(size, 'x'), count, size);
}

task<long> chunked_post(long pieces) {
  std::string request = head("POST", "/", "Transfer-Encoding: chunked\r\n");
  const std::string piece = fmt::format("{:x}\r\n{}\r\n", piece_size, std::string(piece_size, 'x'));
  for (long i = 0; i < pieces; ++i) request += piece;
  request += "0\r\n\r\n";
  co_return pieces* co_await posted(std::move(request), 1, pieces * piece_size);
}

task<long> streamed(long pieces) {
  const auto produce = [pieces](http::body_writer& out) -> task<> {
    const std::string piece(message_size, 'x');
    for (long i = 0; i < pieces; ++i) (co_await out.write(piece)).value();
  };
  const auto answer = [&](http::request&) -> task<http::response> {
    co_return http::response::streamed(http::status::ok, http::binary, produce);
  };
  const auto question = [](long) { return head("GET", "/"); };
  co_return pieces* co_await served(answer, 1, question, "\r\n0\r\n\r\n");
}

/// Adds that many routes, and asks for each once.
task<long> routed(long count) {
  const auto answer = [](http::request& asked) -> task<http::response> {
    co_return http::response(asked.param("id") + "\n");
  };
  http::router routes;
  for (long i = 0; i < count; ++i) routes.get(fmt::format("/api/v1/kind{}/{{id}}", i), answer);
  return served(std::move(routes), count,
                [](long i) { return head("GET", fmt::format("/api/v1/kind{}/done", i)); });
}

}  // namespace

workloads http_workloads() {
  return {{"http-post", [](long n) { return posts(n, block_size); }},
          {"http-post-large", [](long n) { return posts(n, large_size); }},
          {"http-chunks", chunked_post},
          {"http-streamed", streamed},
          {"http-routes", routed}};
}

}  // namespace bench
