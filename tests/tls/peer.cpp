// One TLS connection on loopback, for tests/programs/test_tls.py. It prints what was negotiated.
//   tls-peer echo CERTIFICATE KEY   prints its port, and echoes until the client's close_notify
//   tls-peer http CERTIFICATE KEY   prints its port, and answers one request with 1,000,000 bytes
//   tls-peer PORT HOST AUTHORITY    sends its standard input, and prints what comes back
#include <ringlet/net/tcp.hpp>
#include <ringlet/net/tls.hpp>
#include <ringlet/ringlet.hpp>

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

namespace net = ringlet::net;
namespace tls = net::tls;
using ringlet::task;
using stream = tls::stream<net::tcp_stream>;

void describe(const stream& peer) {
  const tls::session_info info = peer.info();
  std::cout << info.version << ' ' << info.alpn << ' ' << info.server_name << '\n';
}

task<> echo(stream& peer) {
  for (;;) {
    const ringlet::io::chunk next = (co_await peer.receive()).value();
    if (next.empty()) co_return;
    (co_await peer.send(next)).value();
  }
}

task<> answer_request(stream& peer) {
  for (std::string request; !request.ends_with("\r\n\r\n");) {
    const ringlet::io::chunk next = (co_await peer.receive()).value();
    if (next.empty()) co_return;
    request += next.text();
  }
  // With no length, only close_notify tells the client that it has everything.
  const std::string body(1'000'000, 'x');
  (co_await peer.send_vectored("HTTP/1.0 200 OK\r\n\r\n", body)).value();
  (co_await peer.shutdown_send()).value();
}

task<> serve_one(bool http, tls::server_context context) {
  net::tcp_listener listener = net::tcp_listener::bind(net::endpoint::loopback(0)).value();
  std::cout << listener.local_endpoint().port() << '\n' << std::flush;
  net::tcp_stream plain = (co_await listener.accept()).value();
  stream peer = (co_await tls::accept(std::move(plain), context)).value();
  describe(peer);
  task<> conversation = http ? answer_request(peer) : echo(peer);
  co_await conversation;
}

task<> call(std::uint16_t port, std::string host, tls::client_context context, std::string input) {
  net::tcp_stream plain =
      (co_await net::tcp_stream::connect(net::endpoint::loopback(port))).value();
  stream peer = (co_await tls::connect(std::move(plain), host, context)).value();
  describe(peer);
  (co_await peer.send(input)).value();
  for (;;) {
    const ringlet::io::chunk next = (co_await peer.receive()).value();
    if (next.empty()) co_return;
    std::cout << next.text();
  }
}

task<> chosen_by(const std::string& role, const std::string& first, const std::string& second) {
  const std::vector<std::string> alpn{"http/1.1"};
  if (role == "echo" || role == "http")
    return serve_one(role == "http",
                     tls::server_context::from_files(first, second, {.alpn = alpn}).value());
  std::ostringstream input;
  input << std::cin.rdbuf();
  return call(static_cast<std::uint16_t>(std::stoi(role)), first,
              tls::client_context::create({.alpn = alpn, .authorities_file = second}).value(),
              input.str());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("expected three arguments");
  ringlet::runtime({.threads = 2})
      .block_on(ringlet::timeout(std::chrono::minutes(1), chosen_by(argv[1], argv[2], argv[3])))
      .value();
} catch (const std::exception& error) {
  std::cout << "failed: " << error.what() << '\n';
  return 1;
}
