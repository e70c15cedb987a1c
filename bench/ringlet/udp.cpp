// Each window goes out as one GSO send, and comes in through GRO.
#include <ringlet/net/udp.hpp>
#include <ringlet/ringlet.hpp>

#include "common/datagrams.hpp"
#include "parse_mode.hpp"

#include <chrono>

namespace {

namespace net = ringlet::net;

ringlet::task<long> transfer(long count) {
  const net::endpoint any_port = net::endpoint::loopback(0);
  net::udp_socket receiver = net::udp_socket::bind(any_port, {.coalesce = true}).value();
  net::udp_socket sender = net::udp_socket::bind(any_port).value();
  (co_await sender.connect(receiver.local_endpoint())).value();

  bench::datagram_source source(count);
  net::datagram_batch batch;
  long sum = 0;
  for (auto all = source.next_window(); !all.empty(); all = source.next_window()) {
    (co_await sender.send_segments(all, bench::datagram_size)).value();
    for (std::size_t due = all.size() / bench::datagram_size; due > 0;) {
      const auto arrived = (co_await receiver.receive_batch(batch)).value();
      for (const net::datagram& each : arrived) sum += bench::number_of(each.data);
      due -= arrived.size();
    }
  }
  co_return sum;
}

void run(const bench::request& asked) {
  ringlet::runtime runtime(
      {.threads = static_cast<unsigned>(asked.threads), .mode = bench::parse_mode(asked.mode)});
  const std::chrono::seconds patience(bench::timeout_seconds);  // For a datagram that was lost.
  bench::measure(asked, [&] {
    return runtime.block_on(ringlet::timeout(patience, transfer(asked.count))).value();
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::workload_main(argc, argv, run); }
