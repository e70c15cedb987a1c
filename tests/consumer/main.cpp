#include <ringlet/gossip/node.hpp>
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

namespace {

namespace net = ringlet::net;

ringlet::task<bool> greeting_arrives() {
  const ringlet::gossip::node_options options{.name = "one", .bind = net::endpoint::loopback(0)};
  if ((co_await ringlet::gossip::node::start(options)).value().members().size() != 1)
    co_return false;

  auto listener = net::tcp_listener::bind(net::endpoint::loopback(0)).value();
  auto [client, server] = co_await ringlet::when_all(
      net::tcp_stream::connect(listener.local_endpoint()), listener.accept());
  (co_await client.value().send("hi")).value();
  co_return (co_await server.value().receive()).value().text() == "hi";
}

}  // namespace

int main() try { return ringlet::runtime().block_on(greeting_arrives()) ? 0 : 1; } catch (...) {
  return 1;
}
