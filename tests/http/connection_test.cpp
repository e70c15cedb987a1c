// When it is said: pipelines, timeouts and draining.
#include "http/support.hpp"

using namespace ringlet;
using namespace test;
using http::response;

namespace {

/// Another kind of stream, which has neither `send_file` nor an address.
class counting_stream {
 public:
  counting_stream(net::tcp_stream inner, std::atomic<int>& sends)
      : inner_(std::move(inner)), sends_(&sends) {}

  auto receive() { return inner_.receive(); }
  auto read_some(io::mutable_bytes into) { return inner_.read_some(into); }
  auto read_exact(io::mutable_bytes into) { return inner_.read_exact(into); }
  auto send(io::bytes data) { return send_vectored(data, {}); }
  task<io::send_result> send_vectored(io::bytes first, io::bytes second) {
    ++*sends_;
    co_return co_await inner_.send_vectored(first, second);
  }
  auto shutdown_send() { return inner_.shutdown_send(); }
  void close() { inner_.close(); }

 private:
  net::tcp_stream inner_;
  std::atomic<int>* sends_;
};

/// Answers with the path, but for `/wait` only once `go_on` is set.
struct gate {
  task<response> operator()(http::request& asked) {
    if (asked.path() == "/wait") {
      const tracked here(waiting);
      co_await go_on.wait();
    }
    co_return co_await say_path(asked);
  }

  void block_until_reached() const {
    block_until([this] { return waiting > 0; });
  }

  std::atomic<int> waiting = 0;
  event go_on;
};

task<std::string> trickle_until_answered(net::tcp_stream& server) {
  const auto trickle = [&]() -> task<> {
    for (;;) {
      co_await send(server, "a");
      co_await sleep_for(1ms);
    }
  };
  const auto [answer, never] = co_await when_any(read_to_end(server), trickle);
  co_return without_dates(answer.value_or(""));
}

}  // namespace

TEST_CASE("the replies of a pipeline go out in one send", "[once]") {
  std::string requests;
  std::string replies;
  for (int i = 0; i < 16; ++i) {
    requests += get("/" + std::to_string(i));
    replies += reply("/" + std::to_string(i));
  }
  std::atomic<int> sends = 0;
  const http::server server(say_path);
  const std::string answer = run(1, [&]() -> task<std::string> {
    auto [near, far] = co_await connect_pair();
    co_await send(near, requests);
    (co_await near.shutdown_send()).value();
    co_await server.serve(counting_stream(std::move(far), sends));
    co_return co_await read_to_end(near);
  });
  CHECK(without_dates(answer) == replies);
  CHECK(sends == 1);
}

TEST_CASE("a finished reply waits neither for a later handler nor for a later request") {
  gate handler;
  http_server server(std::ref(handler));
  http_client client = server.connect();
  client.send(get("/a") + get("/wait") + get("/b") + "GET /c HT");
  CHECK(client.read_through("/a") == reply("/a"));
  handler.go_on.set();
  CHECK(client.read_through("/b") == reply("/wait") + reply("/b"));
  client.send(get("/c").substr(9));
  CHECK(client.read_through("/c") == reply("/c"));
}

TEST_CASE("a finished reply does not wait for a later computation on the only worker") {
  http::router routes;
  routes.get("/a", say_path).get("/endless", [](http::request&) -> task<response> {
    co_return response(std::to_string(co_await fib(80)));
  });
  http_server server(routes, {.connections = {.drain = 0s}}, 1);
  http_client client = server.connect();
  client.send(get("/a") + get("/endless"));
  CHECK(client.read_through("/a") == reply("/a"));
}

TEST_CASE("a long pipeline is answered in order, whichever handlers suspend") {
  http_server server([](http::request& asked) -> task<response> {
    if (asked.path().ends_with('3')) co_await yield();
    if (asked.path().ends_with("77")) co_await sleep_for(100us);
    co_return co_await say_path(asked);
  });
  std::string requests;
  std::string replies;
  for (int i = 0; i < 1500; ++i) {
    requests += get("/" + std::to_string(i));
    replies += reply("/" + std::to_string(i));
  }
  http_client client = server.connect();
  auto sending = server.runtime.spawn(send(client.stream, requests));
  const bool is_in_order = client.read_through("/1499") == replies;
  sending.get();
  CHECK(is_in_order);
}

TEST_CASE("a slow client runs out of time") {
  SECTION("before its first byte") {
    http_server server(say_body, {.header_timeout = 5ms});
    CHECK(server.connect().read_to_end().empty());
  }
  SECTION("after nothing but an empty line") {
    http_server server(say_body, {.header_timeout = 5ms, .idle_timeout = 1h});
    http_client client = server.connect();
    client.send("\r\n");
    CHECK(client.read_to_end().empty());
  }
  SECTION("in a body that the handler gives up on again and again") {
    http_server server(
        [](http::request& asked) -> task<response> {
          for (;;) {
            auto [piece, pause] = co_await when_any(asked.read_some(), sleep_for(1ms));
            if (piece) co_return response(std::string(piece->value()));
          }
        },
        {.body_timeout = 10ms});
    http_client client = server.connect();
    client.send(post("/", "Content-Length: 10\r\n", ""));
    CHECK(client.read_to_end() ==
          reply("the body took too long\n", closing, "408 Request Timeout"));
  }
  SECTION("in its headers, however steadily they trickle") {
    const http::server server(say_body, {.header_timeout = 20ms, .linger = 1h});
    runtime rt(options());
    auto [near, far] = rt.block_on(connect_pair());
    auto serving = rt.spawn(server.serve(std::move(far), clock::now() + 1h));
    rt.block_on(send(near, get("/") + "GET /"));
    CHECK(rt.block_on(trickle_until_answered(near)) ==
          reply("") + reply("the headers took too long\n", closing, "408 Request Timeout"));
    near.close();
    serving.get();
  }
  SECTION("in its body, however steadily that trickles") {
    http_server server(say_body, {.body_timeout = 20ms, .linger = 1h});
    http_client client = server.connect();
    client.send(post("/", "Content-Length: 1000000\r\n", ""));
    CHECK(server.runtime.block_on(trickle_until_answered(client.stream)) ==
          reply("the body took too long\n", closing, "408 Request Timeout"));
  }
  SECTION("between requests, but not while a handler works") {
    http_server server(
        [](http::request& asked) -> task<response> {
          co_await sleep_for(20ms);
          co_return co_await say_path(asked);
        },
        {.idle_timeout = 2ms});
    http_client client = server.connect();
    client.send(get("/a"));
    CHECK(client.read_to_end() == reply("/a"));
  }
}

TEST_CASE("a client that does not read is cut off, and its producer stops") {
  std::atomic<int> live = 0;
  std::atomic<bool> began = false;
  http_server server(
      [&](http::request&) -> task<response> {
        auto flood = [alive = tracked(live)](http::body_writer& body) -> task<> {
          const std::string block(1 << 20, 'a');
          for (;;) (co_await body.write(block)).value();
        };
        began = true;
        co_return response::streamed(http::status::ok, http::binary, flood);
      },
      {.send_timeout = 20ms});
  http_client client = server.connect();
  client.send(get("/"));
  block_until([&] { return began && live == 0; });
  CHECK_FALSE(client.read_to_end().ends_with("0\r\n\r\n"));
}

TEST_CASE("a drain closes idle connections, and lets requests finish") {
  gate handler;
  http_server server(std::ref(handler), {.idle_timeout = delay::forever(),
                                         .connections = {.drain = delay::forever()}});
  {
    http_client idle = server.connect();
    idle.send(get("/a"));
    CHECK(idle.read_through("/a") == reply("/a"));
    http_client busy = server.connect();
    busy.send(get("/wait") + get("/never"));
    handler.block_until_reached();

    server.serving.cancel();
    CHECK(idle.read_to_end().empty());
    handler.go_on.set();
    CHECK(busy.read_to_end() == reply("/wait", closing));
  }
  block_until([&] { return server.serving.is_finished(); });
}

TEST_CASE("a line end that comes late after a body does not destroy the last response") {
  const std::string text = numbered(200'000);
  http_server server([&](http::request&) -> task<response> { co_return response(text); });
  http_client client = server.connect();
  client.send(post("/", std::string("Content-Length: 1\r\n") + closing, "x"));
  std::this_thread::sleep_for(10ms);
  client.send("\r\n");
  CHECK((client.read_to_end() == reply(text, closing)));
}

TEST_CASE("a handler that outlasts the drain is cancelled") {
  gate handler;
  http_server server(std::ref(handler), {.connections = {.drain = 5ms}});
  http_client busy = server.connect();
  busy.send(get("/a") + get("/wait"));
  CHECK(busy.read_through("/a") == reply("/a"));
  handler.block_until_reached();
  server.serving.cancel();
  CHECK(busy.read_to_end().empty());
  CHECK(handler.waiting == 0);
}
