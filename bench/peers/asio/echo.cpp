// Echo with Asio's coroutines. All threads share one io_context; a connection is a single chain
// of operations, so it needs no strand.

#include <cstddef>
#include <cstdint>
#include <thread>
#include <utility>
#include <vector>

// After <utility>, which Asio 1.22 uses without including it.
#include <asio.hpp>

#include "peers/echo_main.hpp"

namespace {

// Naming the executor avoids the type erasure of `any_io_executor`.
using executor = asio::io_context::executor_type;
using tcp_socket = asio::basic_stream_socket<asio::ip::tcp, executor>;
using tcp_acceptor = asio::basic_socket_acceptor<asio::ip::tcp, executor>;
using task = asio::awaitable<void, executor>;

// The buffer doubles whenever a read fills it, so small messages keep connections small.
constexpr std::size_t initial_buffer = 1024;
constexpr std::size_t largest_buffer = 65536;

// Every connection ends with an error, and throwing it would dominate short ones.
auto into(asio::error_code& error) {
  return asio::redirect_error(asio::use_awaitable_t<executor>(), error);
}

task echo(tcp_socket peer) {
  std::vector<char> buffer(initial_buffer);
  asio::error_code error;
  while (!error) {
    const std::size_t length = co_await peer.async_read_some(asio::buffer(buffer), into(error));
    if (error) break;
    co_await asio::async_write(peer, asio::buffer(buffer, length), into(error));
    if (length == buffer.size() && length < largest_buffer) buffer.resize(2 * length);
  }
}

task accept_all(tcp_acceptor listener) {
  for (;;) {
    asio::error_code error;
    tcp_socket peer = co_await listener.async_accept(into(error));
    if (!error) asio::co_spawn(listener.get_executor(), echo(std::move(peer)), asio::detached);
  }
}

void serve(std::uint16_t port, int threads) {
  asio::io_context context(threads);  // A hint of 1 selects the single-threaded fast paths.
  tcp_acceptor listener(context, asio::ip::tcp::v4(), bench::listen_on_loopback(port));
  asio::co_spawn(context.get_executor(), accept_all(std::move(listener)), asio::detached);

  std::vector<std::jthread> others;
  for (int i = 1; i < threads; ++i) others.emplace_back([&context] { context.run(); });
  context.run();
}

}  // namespace

int main(int argc, char** argv) { return bench::echo_main(argc, argv, serve); }
