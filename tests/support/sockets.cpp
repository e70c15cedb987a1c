#include "support/sockets.hpp"

#include <filesystem>
#include <iterator>

namespace test {

net::tcp_listener listen() { return net::tcp_listener::bind(net::endpoint::loopback(0)).value(); }

task<connection> connect_pair(net::tcp_listener& listener) {
  auto [near, far] = co_await ringlet::when_all(net::tcp_stream::connect(listener.local_endpoint()),
                                                listener.accept());
  co_return connection{std::move(near).value(), std::move(far).value()};
}

task<connection> connect_pair() {
  net::tcp_listener listener = listen();
  co_return co_await connect_pair(listener);
}

void reset_on_close(net::tcp_stream& stream) { stream.set_reset_on_close(true).value(); }

task<> echo(net::tcp_stream peer) {
  for (;;) {
    auto chunk = co_await peer.receive();
    if (!chunk || chunk->empty() || !co_await peer.send(*chunk)) co_return;
  }
}

task<> send(net::tcp_stream& to, std::string text) { (co_await to.send(text)).value(); }

task<std::string> read(net::tcp_stream& from, std::size_t size) {
  std::string text(size, '\0');
  (co_await from.read_exact(text)).value();
  co_return text;
}

task<std::string> read_to_end(net::tcp_stream& from) {
  std::string text;
  for (;;) {
    const ringlet::io::chunk next = (co_await from.receive()).value();
    if (next.empty()) co_return text;
    text += next.text();
  }
}

std::string numbered(std::size_t size) {
  std::string text;
  for (std::size_t number = 0; text.size() < size; ++number) text += std::to_string(number) + ' ';
  text.resize(size);
  return text;
}

std::size_t open_descriptors() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
}

}  // namespace test
