// What is said: requests, responses, routes and refusals.
#include "http/support.hpp"

#include <stdexcept>
#include <vector>

using namespace ringlet;
using namespace test;
using http::response;
using http::status;

namespace {

http::handler streaming(const http::body_producer& producer,
                        std::optional<std::uint64_t> length = {}) {
  return [=](http::request&) -> task<response> {
    co_return response::streamed(status::ok, "a/b", producer, length);
  };
}

task<> write_two_pieces(http::body_writer& body) {
  (co_await body.write("first")).value();
  (co_await body.write("")).value();
  (co_await body.write(" and second")).value();
}

std::string stream_head(const std::string& framing) {
  return "HTTP/1.1 200 OK\r\nContent-Type: a/b\r\n" + framing + "\r\n";
}

}  // namespace

TEST_CASE("a handler sees every part of the request") {
  http_server server([](http::request& asked) -> task<response> {
    std::string seen = std::string(asked.method()) + '|' + std::string(asked.host()) + '|' +
                       std::string(asked.path()) + '|' + std::string(asked.query()) + '|' +
                       asked.query_param("a b").value_or("none") + '|' +
                       std::string(asked.header("x-ONE").value_or("none")) + '|' +
                       asked.peer_endpoint().value().address();
    for (const auto [name, value] : asked.headers())
      seen += '|' + std::string(name) + '=' + std::string(value);
    co_return response(seen);
  });
  CHECK(server.ask(get("/p%41?x&a+b=c%26+d%", "X-One: \t1: 2 \r\nx-one:\r\n")) ==
        reply("GET|h|/p%41|x&a+b=c%26+d%|c& d%|1: 2|127.0.0.1|Host=h|X-One=1: 2|x-one="));
  CHECK(server.ask(get("HTTP://other:80?q")) ==
        reply("GET|other:80|/|q|none|none|127.0.0.1|Host=h"));
}

TEST_CASE("the router finds a route, or says why there is none") {
  http::router routes;
  routes.get("/", say_path).post("/", say_body);
  routes.get("/users/{id}/{part}", [](http::request& asked) -> task<response> {
    co_return response(asked.param("part") + " of " + asked.param("id"));
  });
  routes.add("PUT", "/tree/*", [](http::request& asked) -> task<response> {
    co_return response(std::string(asked.rest_of_path()));
  });
  http_server server(routes);

  CHECK(server.ask(get("/?q")) == reply("/"));
  CHECK(server.ask(get("/users/a%2Fb/name")) == reply("name of a/b"));
  CHECK(server.ask("PUT" + get("/tree/a/%20/").substr(3)) == reply("a/%20/"));
  CHECK(server.ask("HEAD" + get("/").substr(3)) + "/" == reply("/"));
  for (const char* path : {"//", "/users/1", "/users//name", "/users/1/name/", "/tree", "/trees/"})
    CHECK(server.ask(get(path)) == reply("not found\n", "", "404 Not Found"));
  CHECK(server.ask("OPTIONS" + get("*").substr(3)).starts_with("HTTP/1.1 404"));
  const std::string refused = server.ask("DELETE" + get("/").substr(3));
  CHECK(refused.starts_with("HTTP/1.1 405"));
  CHECK(refused.find("\r\nAllow: GET, HEAD, POST\r\n") != std::string::npos);
}

TEST_CASE("of the routes that fit, the first wins", "[once]") {
  http::router routes;
  for (const std::string pattern : {"/a/{x}/c", "/a/b/*", "/a/b/d", "/{x}/b", "/a/b", "/a/", "/*"})
    routes.get(pattern, [pattern](http::request& asked) -> task<response> {
      co_return response(pattern + " " + std::string(asked.rest_of_path()));
    });
  routes.post("/a/{y}/c", say_path);
  http_server server(routes);

  CHECK(server.ask(get("/a/b/c")) == reply("/a/{x}/c "));
  CHECK(server.ask(get("/a/b/d")) == reply("/a/b/* d"));
  CHECK(server.ask(get("/a/b/")) == reply("/a/b/* "));
  CHECK(server.ask(get("/a/b")) == reply("/{x}/b "));
  CHECK(server.ask(get("/a/")) == reply("/a/ "));
  CHECK(server.ask(get("/a//c")) == reply("/* a//c"));
  CHECK(server.ask("POST" + get("/a/b/c").substr(3)) == reply("/a/b/c"));
  CHECK(http_server(http::router()).ask(get("/")).starts_with("HTTP/1.1 404"));
}

TEST_CASE("bad routes, headers, codes and options are refused", "[once]") {
  http::router routes;
  routes.get("/a", say_path);
  for (const char* pattern : {"", "a", "/a", "/{}", "/{a", "/a{b}", "/*/a", "/{a}/{a}", "/a?b"})
    CHECK_THROWS_AS(routes.get(pattern, say_path), std::invalid_argument);
  CHECK_THROWS_AS(routes.add("G T", "/", say_path), std::invalid_argument);
  CHECK_THROWS_AS(routes.get("/", nullptr), std::invalid_argument);

  response made("");
  for (const char* name : {"", "A B", "A:", "content-length", "Transfer-Encoding", "Connection"})
    CHECK_THROWS_AS(made.add_header(name, "1"), std::invalid_argument);
  for (const char c : {'\r', '\n', '\0', '\x7f'})
    CHECK_THROWS_AS(made.add_header("A", std::string("a") + c), std::invalid_argument);
  for (const char* code : {"199", "600"})
    CHECK_THROWS_AS(response(static_cast<status>(std::stoi(code))), std::invalid_argument);

  CHECK_THROWS_AS(http::server(nullptr), std::invalid_argument);
  CHECK_THROWS_AS(http::server(say_path, {.max_header_size = 0}), std::invalid_argument);
  CHECK_THROWS_AS(http::server(say_path, {.idle_timeout = 0s}), std::invalid_argument);
}

TEST_CASE("a response has its headers, and a body only where HTTP allows one") {
  http_server server([](http::request& asked) -> task<response> {
    const auto code = static_cast<status>(std::stoi(std::string(asked.rest_of_path())));
    response made = response(code, "body").add_header("content-type", "a/b").add_header("A", "1");
    if (asked.query() == "last") made.close_connection();
    co_return made;
  });
  const std::string own = "\r\ncontent-type: a/b\r\nA: 1\r\n";
  CHECK(server.ask(get("/204") + get("/304") + get("/418?last") + get("/200")) ==
        "HTTP/1.1 204 No Content" + own + "\r\nHTTP/1.1 304 Not Modified" + own +
            "\r\nHTTP/1.1 418 " + own + "Content-Length: 4\r\n" + closing + "\r\nbody");
}

TEST_CASE("a handler's exception is a 500 and one line in the log") {
  const captured_log log;
  http_server server([](http::request& asked) -> task<response> {
    if (asked.path() == "/early") throw std::runtime_error("secret");
    return say_path(asked);
  });
  CHECK(server.ask(get("/early?key") + get("/next")) ==
        reply("the server failed to answer\n", "", "500 Internal Server Error") + reply("/next"));
  CHECK(log.lines() == std::vector<std::string>{"the handler for GET /early threw: secret"});
}

TEST_CASE("a connection lasts as long as its version and headers say") {
  http_server server(say_path);
  CHECK(server.ask("GET /a HTTP/1.0\r\n\r\n" + get("/b")) == reply("/a", closing));
  CHECK(server.ask("GET /a HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n\r\n" + get("/b")) ==
        reply("/a", "Connection: keep-alive\r\n") + reply("/b"));
  CHECK(server.ask(get("/a", "Connection: x, CLOSE\r\n") + get("/b")) == reply("/a", closing));
}

TEST_CASE("bodies arrive whole, and one that is not read is skipped") {
  http::router routes;
  http_server server(routes.post("/read", say_body).post("/skip", say_path));
  const std::string large = numbered(300'000);
  const std::string chunks = "3;a=\"b\\\"\"\r\nabc\r\n00A ;c\r\n0123456789\r\n0\r\nT: 1\r\n\r\n";
  CHECK(server.ask(post("/skip", "Content-Length: 300000\r\n", large) +
                   post("/skip", chunked, chunks) + post("/read", chunked, chunks) +
                   post("/read", "", "")) ==
        reply("/skip") + reply("/skip") + reply("abc0123456789") + reply(""));
  const bool is_whole =
      server.ask(post("/read", "Content-Length: 300000\r\n", large)) == reply(large);
  CHECK(is_whole);
}

TEST_CASE("a body is asked for only when the handler reads it") {
  http::router routes;
  http_server server(routes.post("/read", say_body).post("/skip", say_path));
  const std::string expecting = "Expect: 100-Continue\r\nContent-Length: 2\r\n";
  http_client client = server.connect();
  client.send(post("/skip", "", "") + post("/read", expecting, ""));
  CHECK(client.read_through("Continue\r\n\r\n") ==
        reply("/skip") + "HTTP/1.1 100 Continue\r\n\r\n");
  client.send("ab" + post("/skip", expecting, ""));
  CHECK(client.read_to_end() == reply("ab") + reply("/skip", closing));
}

TEST_CASE("a cancelled read of the body loses nothing") {
  std::atomic<bool> gave_up = false;
  http_server server([&](http::request& asked) -> task<response> {
    gave_up = (co_await timeout(1ms, asked.read_body())).error() == std::errc::timed_out;
    const std::string first((co_await asked.read_some()).value());
    co_return response(first + (co_await asked.read_body()).value() + std::string(asked.path()));
  });
  http_client client = server.connect();
  client.send(post("/end", "Content-Length: 4\r\n", "ab"));
  block_until([&] { return gave_up.load(); });
  client.send("cd");
  CHECK(client.read_through("/end") == reply("abcd/end"));
}

TEST_CASE("a read that is cancelled before it asks for the body leaves the reply possible") {
  http_server server([](http::request& asked) -> task<response> {
    const auto body = co_await timeout(clock::time_point(), asked.read_body());
    co_return response(body.error() == std::errc::timed_out ? "too late" : "read");
  });
  CHECK(server.ask(post("/", "Expect: 100-continue\r\nContent-Length: 2\r\n", "")) ==
        reply("too late", closing));
}

TEST_CASE("a part of a file is a chunk, and a file that is too short is reported") {
  const captured_log log;
  const auto from = [](std::uint64_t offset) {
    return streaming([offset](http::body_writer& body) -> task<> {
      const file program = (co_await file::open("/proc/self/exe")).value();
      (co_await body.write_file(program, offset, 3)).value();
    });
  };
  http::router routes;
  http_server server(routes.get("/magic", from(1)).get("/beyond", from(std::uint64_t{1} << 36)));
  CHECK(server.ask(get("/magic")) == stream_head(chunked) + "3\r\nELF\r\n0\r\n\r\n");
  CHECK(server.ask(get("/beyond")) == stream_head(chunked) + "3\r\n");
  CHECK(log.lines().size() == 1);
}

TEST_CASE("static files need a directory, and are only read") {
  runtime rt(options());
  CHECK_THROWS_AS(http::static_files(rt.block_on(file::open("/proc/self/exe")).value()),
                  std::invalid_argument);
  http_server server(http::static_files(rt.block_on(file::open(".")).value()));
  CHECK(server.ask(post("/absent", "", "")).starts_with("HTTP/1.1 405"));
  CHECK(server.ask(get("/absent")).starts_with("HTTP/1.1 404"));
}

TEST_CASE("a streamed body is framed in the way that the client knows") {
  http::router routes;
  routes.get("/", streaming(write_two_pieces)).get("/sized", streaming(write_two_pieces, 16));
  http_server server(routes);
  CHECK(server.ask(get("/") + "HEAD" + get("/").substr(3) + get("/sized")) ==
        stream_head(chunked) + "5\r\nfirst\r\nb\r\n and second\r\n0\r\n\r\n" +
            stream_head(chunked) + stream_head("Content-Length: 16\r\n") + "first and second");
  CHECK(server.ask("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n") ==
        stream_head(closing) + "first and second");
}

TEST_CASE("bodies stream both ways at once") {
  http_server server([](http::request& asked) -> task<response> {
    co_return response::streamed(status::ok, "a/b", [&asked](http::body_writer& body) -> task<> {
      for (;;) {
        const std::string_view piece = (co_await asked.read_some()).value();
        if (piece.empty()) co_return;
        (co_await body.write(piece)).value();
      }
    });
  });
  http_client client = server.connect();
  client.send(post("/", std::string(chunked) + "Expect: 100-continue\r\n", ""));
  CHECK(client.read_through("chunked\r\n\r\n") ==
        "HTTP/1.1 100 Continue\r\n\r\n" + stream_head(chunked));
  client.send("1\r\nx\r\n");
  CHECK(client.read_through("x\r\n") == "1\r\nx\r\n");
  client.send("0\r\n\r\n");
  CHECK(client.read_through("\r\n\r\n") == "0\r\n\r\n");
}

TEST_CASE("a streamed body that goes wrong cannot be taken for a whole one") {
  const captured_log log;
  http::router routes;
  routes.get("/long", streaming(write_two_pieces, 6))
      .get("/short", streaming(write_two_pieces, 17));
  routes.get("/throws", streaming([](http::body_writer& body) -> task<> {
               (co_await body.write("x")).value();
               throw std::runtime_error("no more");
             }));
  http_server server(routes);
  CHECK(server.ask(get("/long")) == stream_head("Content-Length: 6\r\n") + "first");
  CHECK(server.ask(get("/short")) == stream_head("Content-Length: 17\r\n") + "first and second");
  CHECK(server.ask(get("/throws")) == stream_head(chunked) + "1\r\nx\r\n");
  http_client old = server.connect();
  old.send("GET /throws HTTP/1.0\r\n\r\n");
  CHECK_THROWS_AS(old.read_to_end(), std::system_error);
  CHECK(log.lines().size() == 4);
}

TEST_CASE("a bad request gets its error, and is the connection's last") {
  const captured_log log;
  http_server server(say_body, {.max_header_size = 200, .max_body_size = 20});
  const std::string last_chunk = "0\r\n\r\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"400", "\x16\x03\x01 hello"},
      {"400", "GET /\r\n\r\n"},
      {"400", "GET / HTTP/1.1\nHost: h\n\n"},
      {"400", "GET / HTTP/1.1\r\n\r\n"},
      {"400", "\r\n\r\n\r\n\r\n\r\n"},
      {"400", get("/", "Host: h\r\n")},
      {"400", "GET / HTTP/1.1\r\nHost: a/b\r\n\r\n"},
      {"400", get("a")},
      {"400", get("*")},
      {"400", get("http://user@h/")},
      {"400", get("/%zz")},
      {"400", get("/%00")},
      {"400", get("/#a")},
      {"400", get("/", "A : b\r\n")},
      {"400", get("/", "A: b\rc\r\n")},
      {"400", get("/", "A: b\nc: d\r\n")},
      {"400", get("/", "A: b\r\n c\r\n")},
      {"400", get("/", "A:\r\n c\r\n")},
      {"400", post("/", "Content-Length: 1\r\nContent-Length: 1\r\n", "a")},
      {"400", post("/", "Content-Length: 1, 1\r\n", "a")},
      {"400", post("/", "Content-Length: +1\r\n", "a")},
      {"400", post("/", "Content-Length: 18446744073709551617\r\n", "a")},
      {"400", post("/", std::string("Content-Length: 5\r\n") + chunked, last_chunk)},
      {"400", post("/", "Transfer-Encoding: gzip\r\nContent-Length: 1\r\n", "a")},
      {"400", post("/", "Transfer-Encoding: chunked, gzip\r\n", last_chunk)},
      {"400", post("/", "Transfer-Encoding: chunked, chunked\r\n", last_chunk)},
      {"400", post("/", "Transfer-Encoding:\r\n", "")},
      {"400", "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n" + last_chunk},
      {"400", post("/", chunked, "0x1\r\na\r\n" + last_chunk)},
      {"400", post("/", chunked, "1 \r\na\r\n" + last_chunk)},
      {"400", post("/", chunked, "1\na\r\n" + last_chunk)},
      {"400", post("/", chunked, "1\r\nab\r\n" + last_chunk)},
      {"400", post("/", chunked, "1;a=\"\r\n\"\r\na\r\n" + last_chunk)},
      {"400", post("/", chunked, "0\r\nno colon\r\n\r\n")},
      {"413", post("/", "Content-Length: 21\r\nExpect: 100-continue\r\n", "")},
      {"413", post("/", "Content-Length: 1000000\r\n", std::string(1'000'000, 'a'))},
      {"413", post("/", chunked, "a\r\n0123456789\r\nb\r\n")},
      {"413", post("/", chunked, "10000000000000001\r\na\r\n" + last_chunk)},
      {"413", post("/", chunked, "1;" + std::string(20'000, 'a'))},
      {"413", post("/", chunked, std::string(20'000, '0'))},
      {"414", get("/" + std::string(200, 'a'))},
      {"417", get("/", "Expect: 200-ok\r\n")},
      {"431", get("/", "A: " + std::string(200 - get("/", "A: \r\n").size() + 1, 'a') + "\r\n")},
      {"501", post("/", "Transfer-Encoding: gzip, chunked\r\n", last_chunk)},
      {"501", "CONNECT h:80 HTTP/1.1\r\nHost: h:80\r\n\r\n"},
      {"505", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"},
  };
  for (const auto& [code, request] : cases) {
    CAPTURE(request.substr(0, 120));
    http_client client = server.connect();
    client.send(get("/") + request + get("/"));
    const std::string answer = client.read_to_end();
    CAPTURE(answer);
    CHECK(answer.starts_with(reply("") + "HTTP/1.1 " + code));
    CHECK(answer.find(closing) != std::string::npos);
    CHECK(answer.rfind("HTTP/1.1 200") == 0);
  }
  CHECK(server.ask("GET / HT").starts_with("HTTP/1.1 400"));
  CHECK(server.ask(post("/", "Content-Length: 2\r\n", "a")).starts_with("HTTP/1.1 400"));
  CHECK(log.lines().empty());

  // The limits themselves are allowed.
  const std::string fill(200 - get("/", "A: \r\n").size(), 'a');
  const std::string body(20, 'b');
  CHECK(server.ask(get("/", "A: " + fill + "\r\n") + post("/", "Content-Length: 20\r\n", body) +
                   post("/", chunked, "14\r\n" + body + "\r\n" + last_chunk)) ==
        reply("") + reply(body) + reply(body));
}
