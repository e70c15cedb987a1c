// The README's sample with Asio, for timing the compiler. It includes only what it uses.

// Asio 1.22 uses this without including it.
#include <utility>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>

#include <array>

namespace {

using asio::use_awaitable;
using asio::ip::tcp;

asio::awaitable<void> echo(tcp::socket peer) {
  std::array<char, 1024> buffer{};
  for (;;) {
    const auto length = co_await peer.async_read_some(asio::buffer(buffer), use_awaitable);
    co_await asio::async_write(peer, asio::buffer(buffer, length), use_awaitable);
  }
}

asio::awaitable<void> serve(tcp::acceptor listener) {
  for (;;) {
    tcp::socket peer = co_await listener.async_accept(use_awaitable);
    asio::co_spawn(listener.get_executor(), echo(std::move(peer)), asio::detached);
  }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): as in the sample.
  asio::io_context context;
  tcp::acceptor listener(context, {asio::ip::address_v4::loopback(), 7000});
  asio::co_spawn(context, serve(std::move(listener)), asio::detached);
  context.run();
}
