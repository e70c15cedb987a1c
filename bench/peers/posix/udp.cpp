// One system call for each datagram, in each direction, on connected sockets that never wait.
#include <array>

#include "common/datagrams.hpp"
#include "common/posix.hpp"

namespace {

using bench::checked;

long transfer(int sender, int receiver, long count) {
  bench::datagram_source source(count);
  std::array<std::byte, 2048> into{};
  long sum = 0;
  for (auto all = source.next_window(); !all.empty(); all = source.next_window()) {
    for (std::size_t sent = 0; sent < all.size(); sent += bench::datagram_size)
      checked(static_cast<int>(send(sender, &all[sent], bench::datagram_size, 0)), "send");
    for (std::size_t received = 0; received < all.size(); received += bench::datagram_size) {
      const int size =
          checked(static_cast<int>(recv(receiver, into.data(), into.size(), 0)), "recv");
      sum += bench::number_of(std::span(into).first(size));
    }
  }
  return sum;
}

void run(const bench::request& asked) {
  const int receiver = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  const int sender = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  sockaddr_in address = bench::bind_to_loopback(receiver);
  checked(connect(sender, reinterpret_cast<sockaddr*>(&address), sizeof address), "connect");
  // A lost datagram is then an error, not a hang.
  bench::set_option(receiver, SOL_SOCKET, SO_RCVTIMEO,
                    timeval{.tv_sec = bench::timeout_seconds, .tv_usec = 0});
  bench::measure(asked, [&] { return transfer(sender, receiver, asked.count); });
}

}  // namespace

int main(int argc, char** argv) { return bench::workload_main(argc, argv, run); }
