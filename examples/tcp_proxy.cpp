// Joins each client to a connection of its own to `--to HOST:PORT`, until SIGTERM or SIGINT.
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

#include "server_flags.hpp"

#include <csignal>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>

namespace {

namespace net = ringlet::net;

// One of the two connections. Until `finish`, closing it is a reset. So whatever cuts a transfer
// short, be it an error, a shutdown or a crash, the peer cannot take its part for the whole.
class side {
 public:
  explicit side(net::tcp_stream connected) : stream_(std::move(connected)) {
    stream_.set_reset_on_close(true).value();
    stream_.set_keep_alive(std::chrono::minutes(1)).value();  // Notices a peer that has vanished.
  }

  // Copies to `other` until this peer has no more to say, and passes that on. The opposite
  // direction stays open. Throws `std::system_error`.
  ringlet::task<> forward_to(side& other) {
    for (;;) {
      const ringlet::io::chunk chunk = (co_await stream_.receive()).value();
      if (chunk.empty()) break;
      // This waits while the other peer is not reading, and so TCP slows this one down.
      (co_await other.stream_.send(chunk)).value();
    }
    (co_await other.stream_.shutdown_send()).value();
  }

  void finish() { stream_.set_reset_on_close(false).value(); }

 private:
  net::tcp_stream stream_;
};

ringlet::task<> proxy(net::tcp_stream accepted, const net::host_port& target) {
  side client(std::move(accepted));
  auto connected = co_await net::tcp_stream::connect(target);
  if (!connected) {
    ringlet::report("cannot connect to " + target.to_string() + ": " + connected.error().message());
    co_return;
  }
  side server(std::move(*connected));

  try {
    // If one direction throws, `when_all` cancels the other.
    co_await ringlet::when_all(client.forward_to(server), server.forward_to(client));
  } catch (const std::system_error&) {
    co_return;  // Both peers get a reset.
  }
  client.finish();
  server.finish();
}

net::host_port parse_target(const std::string& text) {
  const auto target = net::host_port::parse(text);
  if (!target) throw std::system_error(target.error(), "--to");
  if (target->port == 0) throw std::invalid_argument("--to: Nothing can listen on port 0");
  return *target;
}

}  // namespace

int main(int argc, char** argv) try {
  std::string to;
  const auto flags = examples::parse_flags(
      "A TCP proxy.", argc, argv,
      {{.name = "--to", .help = "The HOST:PORT to forward to", .value = &to, .required = true}});
  const net::host_port target = parse_target(to);
  const auto relay = [&target](net::tcp_stream client) { return proxy(std::move(client), target); };

  ringlet::signal_set stop{SIGINT, SIGTERM};
  ringlet::runtime(flags.runtime)
      .block_on(ringlet::when_any(net::serve(examples::listen(flags), relay, flags.serving),
                                  stop.next()));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tcp-proxy: %s\n", error.what());
  return 1;
}
