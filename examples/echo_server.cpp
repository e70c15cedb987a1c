// Sends back whatever it receives, until SIGTERM or SIGINT.
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

#include "server_flags.hpp"

#include <csignal>
#include <cstdio>
#include <exception>

namespace {

// One task runs for each connection. Returning closes the connection.
ringlet::task<> echo(ringlet::net::tcp_stream peer) {
  for (;;) {
    // The bytes arrive in a pooled buffer, so a quiet connection holds none.
    auto chunk = co_await peer.receive();
    if (!chunk || chunk->empty()) co_return;

    // This waits while the peer is not reading, and so nothing more is received meanwhile.
    if (!co_await peer.send(*chunk)) co_return;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const examples::server_flags flags = examples::parse_flags("A TCP echo server.", argc, argv);
  ringlet::signal_set stop{SIGINT, SIGTERM};
  ringlet::runtime runtime(flags.runtime);

  // A signal wins the race and cancels `serve`, which stops accepting and drains the connections.
  runtime.block_on(ringlet::when_any(
      ringlet::net::serve(examples::listen(flags), echo, flags.serving), stop.next()));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "echo-server: %s\n", error.what());
  return 1;
}
