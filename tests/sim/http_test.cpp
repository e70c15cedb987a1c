#include <ringlet/net/http.hpp>

#include "support/runtime.hpp"

namespace net = ringlet::net;
namespace http = net::http;
namespace sim = ringlet::sim;

namespace {

task<> serve_pages() {
  co_await http::serve(net::tcp_listener::bind(net::endpoint::any(80)).value(),
                       [](http::request& /*any*/) -> task<http::response> {
                         co_return http::response(std::string(100'000, 'x'));
                       });
}

task<std::string> send_and_read_all(std::string request) {
  co_await ringlet::sleep_for(1s);
  auto server = (co_await net::tcp_stream::connect("web:80")).value();
  (co_await server.send(request)).value();
  for (std::string answer;;) {
    const auto piece = co_await server.receive();
    if (!piece || piece->empty()) co_return answer;
    answer += piece->text();
  }
}

}  // namespace

TEST_CASE("HTTP runs over a bad link, with the simulated date and time limits", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    sim::world world(seed);
    world.set_links({.duplication = 0.2, .reordering = 0.2, .short_transfers = 0.5});
    world.add_host("web").start(serve_pages);

    const std::string answer = world.block_on(send_and_read_all("GET / HTTP/1.0\r\n\r\n"));
    REQUIRE(answer.find("Date: Tue, 01 Jan 2030 00:00:01 GMT") != std::string::npos);
    REQUIRE(answer.ends_with("\r\n\r\n" + std::string(100'000, 'x')));

    REQUIRE(world.block_on(send_and_read_all("GET / HT")).starts_with("HTTP/1.1 408"));
    REQUIRE(world.elapsed() > 5s);
  });
}
