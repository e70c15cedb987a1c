// TCP, Unix sockets, UDP, names, lines and frames.
#include <ringlet/net/buffered_reader.hpp>
#include <ringlet/net/buffered_writer.hpp>
#include <ringlet/net/resolve.hpp>
#include <ringlet/net/tcp.hpp>
#include <ringlet/net/udp.hpp>
#include <ringlet/net/unix.hpp>

#include "streams.hpp"

namespace bench {
namespace {

namespace net = ringlet::net;
using tcp_ends = std::pair<net::tcp_stream, net::tcp_stream>;

net::tcp_listener listen() { return net::tcp_listener::bind(net::endpoint::loopback(0)).value(); }

task<tcp_ends> tcp_pair(net::tcp_listener& listener) {
  net::tcp_stream client = (co_await net::tcp_stream::connect(listener.local_endpoint())).value();
  co_return {std::move(client), (co_await listener.accept()).value()};
}

task<long> over_tcp(auto traffic) {
  net::tcp_listener listener = listen();
  co_return co_await traffic(co_await tcp_pair(listener));
}

/// Resets leave no port in TIME_WAIT.
task<long> tcp_connects(long count) {
  net::tcp_listener listener = listen();
  long made = 0;
  for (; made < count; ++made) (co_await tcp_pair(listener)).first.set_reset_on_close(true).value();
  co_return made;
}

task<long> unix_connects(long count) {
  net::unix_listener listener = (co_await net::unix_listener::bind("socket")).value();
  long made = 0;
  for (; made < count; ++made) {
    const net::unix_stream client = (co_await net::unix_stream::connect("socket")).value();
    (co_await listener.accept()).value().close();
  }
  co_return made;
}

/// All are open before the first one talks.
task<long> connections(long count, long trips) {
  net::tcp_listener listener = listen();
  std::vector<tcp_ends> all;
  all.reserve(count);
  for (long i = 0; i < count; ++i) {
    all.push_back(co_await tcp_pair(listener));
    all.back().first.set_reset_on_close(true).value();
    all.back().second.set_reset_on_close(true).value();
  }
  const auto talk = [&](long i) {
    tcp_ends& ends = all[i / 2];
    return i % 2 ? ask(ends.first, trips, message_size)
                 : beside(echo(ends.second, trips * message_size), one());
  };
  co_return co_await sum_of_spawned(2 * count, talk) - count;
}

task<long> resolves(long count, std::string name) {
  long found = 0;
  for (long i = 0; i < count; ++i) found += !(co_await net::resolve(name)).value().empty();
  co_return found;
}

task<long> datagrams(long count) {
  net::udp_socket from = net::udp_socket::bind(net::endpoint::loopback(0)).value();
  net::udp_socket to = net::udp_socket::bind(net::endpoint::loopback(0)).value();
  std::string data(message_size, 'x');
  long whole = 0;
  for (long i = 0; i < count; ++i) {
    (co_await from.send_to(data, to.local_endpoint())).value();
    whole += (co_await to.receive(data)).value().full_size == message_size;
  }
  co_return whole;
}

/// Calls `send(stream)` that many times, and counts units of `size` at the other end.
task<long> sent_with(auto ends, long count, long size, auto send) {
  const auto send_all = [&]() -> task<> {
    for (long i = 0; i < count; ++i) (co_await send(ends.first)).value();
    (co_await ends.first.shutdown_send()).value();
  };
  co_return co_await beside(send_all(), drain(ends.second, size));
}

task<long> vectored(long count) {
  const std::string head(message_size, 'x');
  const std::string body(block_size, 'x');
  co_return co_await sent_with(unix_pair(), count, message_size + block_size,
                               [&](auto& peer) { return peer.send_vectored(head, body); });
}

task<long> files_sent(long count) {
  const ringlet::file source = (co_await ringlet::file::open("files/large")).value();
  co_return co_await over_tcp([&](tcp_ends ends) {
    return sent_with(std::move(ends), count, large_size,
                     [&](auto& peer) { return peer.send_file(source, 0, large_size); });
  });
}

/// Messages of every length below `message_size`.
task<long> buffered(long count, auto write, auto read) {
  auto ends = unix_pair();
  const auto write_all = [&]() -> task<> {
    const std::string text(message_size, 'x');
    net::buffered_writer out(ends.first);
    for (long i = 0; i < count; ++i)
      (co_await write(out, std::string_view(text).substr(0, i % message_size))).value();
    (co_await out.shutdown_send()).value();
  };
  const auto read_all = [&]() -> task<long> {
    net::buffered_reader in(ends.second);
    long right = 0;
    while (const auto message = (co_await read(in)).value())
      right += std::ssize(*message) == right % message_size;
    co_return right;
  };
  co_return co_await beside(write_all(), read_all());
}

task<long> lines(long count) {
  return buffered(
      count, [](auto& out, std::string_view text) { return out.write_line(text); },
      [](auto& in) { return in.read_line(); });
}

task<long> frames(long count) {
  return buffered(
      count, [](auto& out, std::string_view text) { return out.write_frame(text); },
      [](auto& in) { return in.read_frame(); });
}

task<long> long_line(long pieces) {
  auto ends = unix_pair();
  const auto read = [&]() -> task<long> {
    net::buffered_reader in(ends.second);
    co_return std::ssize((co_await in.read_line(SIZE_MAX)).value().value_or("")) / piece_size;
  };
  co_return co_await beside(pour(ends.first, pieces * piece_size, piece_size), read());
}

task<long> tcp_round_trips(long count, int size) {
  return over_tcp([=](tcp_ends ends) { return round_trips(std::move(ends), count, size); });
}

task<long> tcp_one_way(long count, int unit, int at_once) {
  return over_tcp([=](tcp_ends ends) { return one_way(std::move(ends), count, unit, at_once); });
}

}  // namespace

workloads socket_workloads() {
  return {
      {"unix-round-trip", [](long n) { return round_trips(unix_pair(), n, message_size); }},
      {"byte-round-trip", [](long n) { return tcp_round_trips(n, 1); }},
      {"byte-stream", [](long n) { return tcp_one_way(n, 1, 1); }},
      {"transfer", [](long n) { return tcp_one_way(n, 1024, large_size); }},
      {"tcp-connect", tcp_connects},
      {"unix-connect", unix_connects},
      {"connections", [](long n) { return connections(n, 1); }},
      {"echoes", [](long n) { return connections(batch, n / batch); }},
      {"resolve-numeric", [](long n) { return resolves(n, "127.0.0.1:80"); }},
      {"resolve-localhost", [](long n) { return resolves(n, "localhost:80"); }},
      {"datagram", datagrams},
      {"vectored", vectored},
      {"send-file", files_sent},
      {"lines", lines},
      {"frames", frames},
      {"long-line", long_line},
  };
}

}  // namespace bench
