// An echo server whose workers are kept busy by one `when_all` tree after another.
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

#include "fib.hpp"
#include "server_flags.hpp"

#include <cstdio>
#include <exception>

namespace {

ringlet::task<> compute() {
  for (;;) co_await bench::fib(45);
}

ringlet::task<> echo(ringlet::net::tcp_stream peer) {
  for (;;) {
    auto chunk = co_await peer.receive();
    if (!chunk || chunk->empty() || !co_await peer.send(*chunk)) co_return;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto flags = examples::parse_flags("An echo server that also computes.", argc, argv);
  ringlet::runtime runtime(flags.runtime);
  runtime.block_on(
      when_all(ringlet::net::serve(examples::listen(flags), echo, flags.serving), compute()));
} catch (const std::exception& error) {
  std::fprintf(stderr, "busy-echo: %s\n", error.what());
  return 1;
}
