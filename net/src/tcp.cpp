#include <ringlet/net/tcp_listener.hpp>
#include <ringlet/net/tcp_stream.hpp>

#include "bind_port.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <climits>

namespace ringlet::net {
namespace {

/// Accepted sockets inherit the option from their listener, which saves a call for each.
result<io::socket> open_for(const endpoint& address) {
  return io::socket::open(address.is_v6() ? AF_INET6 : AF_INET, SOCK_STREAM)
      .and_then([](io::socket opened) {
        return opened.set_option(IPPROTO_TCP, TCP_NODELAY, 1).transform([&] {
          return std::move(opened);
        });
      });
}

}  // namespace

result<tcp_listener> tcp_listener::bind(const endpoint& local, const listen_options& options) {
  result<io::socket> opened = open_for(local);
  if (!opened) return opened.error();
  const result<endpoint> bound = opened->set_option(SOL_SOCKET, SO_REUSEADDR, 1).and_then([&] {
    return bind_port(*opened, local, options);
  });
  if (!bound) return bound.error();
  return opened->listen(options.backlog).transform([&] {
    return tcp_listener(std::move(*opened), *bound);
  });
}

task<result<tcp_stream>> tcp_stream::connect(endpoint to) {
  result<io::socket> opened = open_for(to);
  if (!opened) co_return opened.error();
  const result<> connected = co_await opened->connect(to.to_socket_address());
  if (!connected) co_return connected.error();
  co_return tcp_stream(std::move(*opened));
}

result<endpoint> tcp_stream::local_endpoint() const noexcept {
  return local_address().transform(endpoint::from_socket_address);
}

result<endpoint> tcp_stream::peer_endpoint() const noexcept {
  return peer_address().transform(endpoint::from_socket_address);
}

result<> tcp_stream::set_no_delay(bool on) noexcept {
  return set_option(IPPROTO_TCP, TCP_NODELAY, int{on});
}

result<> tcp_stream::set_keep_alive(std::chrono::seconds idle) noexcept {
  if (idle.count() == 0) return set_option(SOL_SOCKET, SO_KEEPALIVE, 0);
  const auto seconds = static_cast<int>(std::clamp<long>(idle.count(), INT_MIN, INT_MAX));
  return set_option(IPPROTO_TCP, TCP_KEEPIDLE, seconds).and_then([&] {
    return set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
  });
}

result<> tcp_stream::set_send_buffer_size(int size) noexcept {
  return set_option(SOL_SOCKET, SO_SNDBUF, size);
}

result<> tcp_stream::set_receive_buffer_size(int size) noexcept {
  return set_option(SOL_SOCKET, SO_RCVBUF, size);
}

result<> tcp_stream::set_reset_on_close(bool on) noexcept {
  return set_option(SOL_SOCKET, SO_LINGER, linger{.l_onoff = int{on}, .l_linger = 0});
}

}  // namespace ringlet::net
