// Addresses, ports and options. Like the rest of this suite, it holds the simulator to what the
// kernel does, so it uses nothing but the public API.
#include <ringlet/net/udp.hpp>

#include "support/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <set>

using namespace ringlet;
using net::endpoint;
using net::tcp_listener;
using net::tcp_stream;

namespace {

io::socket open_tcp() { return io::socket::open(AF_INET, SOCK_STREAM).value(); }

endpoint bind_to(io::socket& socket, const endpoint& local) {
  socket.bind(local.to_socket_address()).value();
  return endpoint::from_socket_address(socket.local_address().value());
}

}  // namespace

TEST_CASE("both ends of a connection agree on its addresses") {
  const auto any_port = GENERATE(endpoint::loopback(0), endpoint::loopback_v6(0));
  test::run([&]() -> task<> {
    auto listener = tcp_listener::bind(any_port).value();
    auto [near, far] = co_await test::connect_pair(listener);
    CHECK(listener.local_endpoint().port() >= 1024);
    CHECK(near.peer_endpoint().value() == listener.local_endpoint());
    CHECK(far.local_endpoint().value() == listener.local_endpoint());
    CHECK(far.peer_endpoint().value() == near.local_endpoint().value());
    CHECK(near.local_endpoint().value().with_port(0) == any_port);
    CHECK(near.local_endpoint().value() != listener.local_endpoint());
  });
}

TEST_CASE("a port is taken until its socket closes, for one address") {
  test::run([]() -> task<> {
    auto listener = test::listen();
    const endpoint taken = listener.local_endpoint();
    CHECK(tcp_listener::bind(taken).error() == std::errc::address_in_use);
    CHECK(tcp_listener::bind(taken, {.reuse_port = true}).error() == std::errc::address_in_use);
    CHECK(tcp_listener::bind(endpoint::any(taken.port())).error() == std::errc::address_in_use);
    CHECK(tcp_listener::bind(endpoint::any_v6(taken.port())).error() == std::errc::address_in_use);
    CHECK(tcp_listener::bind(endpoint::parse("127.0.0.2", taken.port()).value()).has_value());

    // A connection that it accepted does not keep a server from starting again.
    const test::connection kept = co_await test::connect_pair(listener);
    listener.close();
    CHECK(tcp_listener::bind(taken).has_value());

    const auto datagrams = net::udp_socket::bind(endpoint::loopback(0)).value();
    CHECK(net::udp_socket::bind(datagrams.local_endpoint()).error() == std::errc::address_in_use);
  });
}

TEST_CASE("a bind needs an address of this machine, of the right family, and happens once") {
  test::run([]() -> task<> {
    for (const char* foreign : {"203.0.113.77", "2001:db8:ffff::77"})
      CHECK(tcp_listener::bind(endpoint::parse(foreign, 0).value()).error() ==
            std::errc::address_not_available);
    io::socket socket = open_tcp();
    CHECK(socket.bind(endpoint::loopback_v6(0).to_socket_address()).error() ==
          std::errc::address_family_not_supported);
    bind_to(socket, endpoint::loopback(0));
    CHECK(socket.bind(endpoint::loopback(0).to_socket_address()).error() ==
          std::errc::invalid_argument);
    co_return;
  });
}

TEST_CASE("a wildcard takes each loopback address, and an IPv6 one takes IPv4 too") {
  const auto wildcard = GENERATE(endpoint::any(0), endpoint::any_v6(0));
  test::run([&]() -> task<> {
    auto listener = tcp_listener::bind(wildcard).value();
    const std::uint16_t port = listener.local_endpoint().port();
    CHECK(listener.local_endpoint() == wildcard.with_port(port));
    for (const char* address : {"127.0.0.1", "127.0.0.2", "::ffff:127.0.0.1"}) {
      const endpoint to = endpoint::parse(address, port).value();
      const tcp_stream near = (co_await tcp_stream::connect(to)).value();
      const tcp_stream far = (co_await listener.accept()).value();
      CHECK(far.local_endpoint().value() == near.peer_endpoint().value());
      CHECK(far.peer_endpoint().value().address() == "127.0.0.1");
    }
  });
}

TEST_CASE("an IPv6-only listener leaves IPv4 to another socket") {
  test::run([]() -> task<> {
    // It finds a port that is free in both families, and never listens.
    io::socket holder = io::socket::open(AF_INET6, SOCK_STREAM).value();
    holder.set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0).value();
    const endpoint v4 = endpoint::loopback(bind_to(holder, endpoint::any_v6(0)).port());
    holder.set_option(SOL_SOCKET, SO_REUSEADDR, 1).value();
    auto listener = tcp_listener::bind(endpoint::any_v6(v4.port()), {.v6_only = true}).value();
    const auto refused = co_await tcp_stream::connect(v4);
    CHECK(refused.error() == std::errc::connection_refused);
    const auto taken = co_await tcp_stream::connect(endpoint::loopback_v6(v4.port()));
    CHECK(taken.has_value());
    CHECK(tcp_listener::bind(v4).has_value());
    CHECK(listener.set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0).error() == std::errc::invalid_argument);
  });
}

TEST_CASE("listeners that share a port share its connections") {
  test::run([]() -> task<> {
    // An address of its own, since a port that is picked may be one that others share.
    const endpoint own = endpoint::parse("127.0.0.4", 0).value();
    auto first = tcp_listener::bind(own, {.reuse_port = true}).value();
    auto second = tcp_listener::bind(first.local_endpoint(), {.reuse_port = true}).value();
    std::set<std::size_t> takers;
    while (takers.size() < 2) {
      tcp_stream near = (co_await tcp_stream::connect(first.local_endpoint())).value();
      const auto far = co_await select(first.accept(), second.accept());
      takers.insert(far.index());
      test::reset_on_close(near);
    }
    CHECK(takers == std::set<std::size_t>{0, 1});
  });
}

TEST_CASE("a socket without a connection says so") {
  test::run([]() -> task<> {
    io::socket socket = open_tcp();
    CHECK(socket.peer_address().error() == std::errc::not_connected);
    const auto shut = co_await socket.shutdown_send();
    CHECK(shut.error() == std::errc::not_connected);
    const auto sent = co_await socket.send("x");
    CHECK(sent.error() == std::errc::broken_pipe);
    const auto accepted = co_await socket.accept();
    CHECK(accepted.error() == std::errc::invalid_argument);
    CHECK(io::socket::open(AF_INET, SOCK_DGRAM).value().listen(1).error() ==
          std::errc::operation_not_supported);
  });
}

TEST_CASE("a socket connects from the port that it was bound to, and only once") {
  test::run([]() -> task<> {
    auto listener = test::listen();
    const io::socket_address to = listener.local_endpoint().to_socket_address();
    io::socket near = open_tcp();
    const endpoint from = bind_to(near, endpoint::parse("127.0.0.5", 0).value());
    (co_await near.connect(to)).value();
    const tcp_stream far = (co_await listener.accept()).value();
    CHECK(far.peer_endpoint().value() == from);
    const auto again = co_await near.connect(to);
    CHECK(again.error() == std::errc::already_connected);
    CHECK(near.listen(1).error() == std::errc::invalid_argument);
  });
}

TEST_CASE("options are checked, read back and inherited") {
  test::run([]() -> task<> {
    auto listener = test::listen();
    listener.set_option(SOL_SOCKET, SO_KEEPALIVE, 7).value();
    auto [near, far] = co_await test::connect_pair(listener);
    CHECK(far.option(SOL_SOCKET, SO_KEEPALIVE).value() == 1);
    CHECK(far.option(IPPROTO_TCP, TCP_NODELAY).value() == 1);
    CHECK(near.option(SOL_SOCKET, SO_KEEPALIVE).value() == 0);
    CHECK(listener.option(SOL_SOCKET, SO_ACCEPTCONN).value() == 1);
    CHECK(near.option(SOL_SOCKET, SO_ACCEPTCONN).value() == 0);
    CHECK(near.option(SOL_SOCKET, SO_TYPE).value() == SOCK_STREAM);
    CHECK(near.option(SOL_SOCKET, SO_ERROR).value() == 0);

    near.set_keep_alive(30s).value();
    CHECK(near.option(IPPROTO_TCP, TCP_KEEPIDLE).value() == 30);
    CHECK(near.set_keep_alive(32768s).error() == std::errc::invalid_argument);
    near.set_send_buffer_size(20000).value();
    CHECK(near.option(SOL_SOCKET, SO_SNDBUF).value() == 40000);
    near.set_receive_buffer_size(1).value();
    CHECK(near.option(SOL_SOCKET, SO_RCVBUF).value() > 2048);
    near.set_reset_on_close(true).value();
    CHECK(near.option<linger>(SOL_SOCKET, SO_LINGER).value().l_onoff == 1);

    CHECK(near.set_option(IPPROTO_TCP, TCP_NODELAY, 'x').error() == std::errc::invalid_argument);
    CHECK(near.set_option(SOL_SOCKET, 9999, 1).error() == std::errc::no_protocol_option);
    CHECK(near.option(IPPROTO_TCP, 9999).error() == std::errc::no_protocol_option);
    CHECK(near.set_option(IPPROTO_IPV6, IPV6_V6ONLY, 1).error() == std::errc::no_protocol_option);
  });
}
