// An echo server that computes for 20 ms before it answers a message of one byte.
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

#include "server_flags.hpp"

#include <chrono>
#include <cstdio>
#include <exception>

namespace {

void compute_for(ringlet::delay length) {
  const auto end = length.from_now();
  while (ringlet::clock::now() < end) {
  }
}

ringlet::task<> echo(ringlet::net::tcp_stream peer) {
  for (;;) {
    auto chunk = co_await peer.receive();
    if (!chunk || chunk->empty()) co_return;
    if (chunk->size() == 1) compute_for(std::chrono::milliseconds(20));
    if (!co_await peer.send(*chunk)) co_return;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto flags = examples::parse_flags("An echo server with a slow handler.", argc, argv);
  ringlet::runtime runtime(flags.runtime);
  runtime.block_on(ringlet::net::serve(examples::listen(flags), echo, flags.serving));
} catch (const std::exception& error) {
  std::fprintf(stderr, "slow-echo: %s\n", error.what());
  return 1;
}
