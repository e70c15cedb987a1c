// memberlist's pings on loopback, with plain system calls.
//
//   gossip-pings ask PORT NAME RATE BURST COUNT   sends COUNT pings, RATE a second and BURST at a
//                                                 time, and verifies each ack
//   gossip-pings answer PORT                      acks those pings for an hour, and no more
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "common/arguments.hpp"
#include "common/posix.hpp"

namespace {

using bench::checked;
using namespace std::string_literals;
using namespace std::string_view_literals;
using packet = std::array<char, 2048>;

// From this number on, msgpack needs all four bytes.
constexpr std::uint32_t first_number = 1 << 16;
constexpr std::string_view number_key = "\xa5SeqNo\xce";

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

std::string big_endian(auto number) {
  std::string bytes;
  for (int shift = 8 * (sizeof number - 1); shift >= 0; shift -= 8)
    bytes += static_cast<char>(number >> shift);
  return bytes;
}

/// Zero if the message has none.
std::uint32_t number_in(std::string_view message) {
  const std::size_t key = message.find(number_key);
  std::uint32_t number = 0;
  if (key != std::string_view::npos && message.size() - key >= number_key.size() + sizeof number)
    std::memcpy(&number, &message[key + number_key.size()], sizeof number);
  return ntohl(number);
}

class asker {
 public:
  asker(std::uint16_t port, const std::string& name) {
    if (name.size() > 31) throw std::invalid_argument("NAME must have at most 31 bytes");
    sockaddr_in address = bench::loopback_address(port);
    socklen_t size = sizeof address;
    checked(connect(socket_, generic(address), size), "connect");
    checked(getsockname(socket_, generic(address), &size), "getsockname");
    bench::set_option(socket_, SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = 5, .tv_usec = 0});
    before_number_ = "\x00\x85\xa4Node"s + static_cast<char>(0xa0 + name.size()) + name;
    before_number_ += number_key;
    after_number_ =
        "\xaaSourceAddr\xa4\x7f\x00\x00\x01\xaaSourceNode\xa5"
        "asker\xaaSourcePort\xcd"s +
        big_endian(ntohs(address.sin_port));
  }

  /// A member's first acks carry its own gossip, which it soon stops repeating.
  void drain_gossip() {
    for (int i = 0; i < 32; ++i) {
      send_ping();
      receive();
    }
  }

  void ask(int burst) {
    const std::uint32_t first = next_number_;
    for (int i = 0; i < burst; ++i) send_ping();
    std::vector<bool> answered(burst);
    for (int i = 0; i < burst; ++i) {
      std::string_view ack = receive();
      if (ack.size() > 5 && ack.starts_with('\x0c')) ack.remove_prefix(5);  // A checksum.
      const std::uint32_t place = number_in(ack) - first;
      if (!ack.starts_with('\x02') || place >= answered.size() || answered[place])
        throw std::runtime_error("a reply is not the ack of a ping that is waiting");
      answered[place] = true;
    }
  }

  std::uint32_t sent() const { return next_number_ - first_number; }

 private:
  void send_ping() {
    const std::string ping = before_number_ + big_endian(next_number_++) + after_number_;
    checked(static_cast<int>(send(socket_, ping.data(), ping.size(), 0)), "send");
  }

  std::string_view receive() {
    const auto size = static_cast<int>(recv(socket_, reply_.data(), reply_.size(), 0));
    return {reply_.data(), static_cast<std::size_t>(checked(size, "waiting for an ack"))};
  }

  int socket_ = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  std::string before_number_;
  std::string after_number_;
  std::uint32_t next_number_ = first_number;
  packet reply_{};
};

void ask(asker pings, int rate, int burst, int count) {
  pings.drain_gossip();
  const auto period = std::chrono::nanoseconds(std::chrono::seconds(burst)) / rate;
  int asked = 0;
  for (auto due = std::chrono::steady_clock::now(); asked < count; asked += burst) {
    std::this_thread::sleep_until(due);
    // It does not catch up after a delay, which would change the load's shape.
    due = std::max(due + period, std::chrono::steady_clock::now() + period / 2);
    pings.ask(burst);
  }
  std::printf("{\"pings\":%u}\n", pings.sent());
}

[[noreturn]] void answer(std::uint16_t port) {
  alarm(3600);
  const int own = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  sockaddr_in address = bench::loopback_address(port);
  checked(bind(own, generic(address), sizeof address), "bind");
  std::puts(R"({"event":"ready","observer":"posix","ms":0})");
  std::fflush(stdout);

  std::string ack = "\x02\x82\xa7Payload\xc0"s.append(number_key).append(4, '\0');
  for (packet ping{};;) {
    socklen_t size = sizeof address;
    const auto received = recvfrom(own, ping.data(), ping.size(), 0, generic(address), &size);
    checked(static_cast<int>(received), "recvfrom");
    const std::uint32_t number = number_in({ping.data(), static_cast<std::size_t>(received)});
    ack.replace(ack.size() - sizeof number, sizeof number, big_endian(number));
    checked(static_cast<int>(sendto(own, ack.data(), ack.size(), 0, generic(address), size)),
            "sendto");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const bool answers = argc == 3 && argv[1] == "answer"sv;
  if (!answers && (argc != 7 || argv[1] != "ask"sv))
    throw std::invalid_argument("expected ask PORT NAME RATE BURST COUNT, or answer PORT");
  const auto port = static_cast<std::uint16_t>(bench::parse_number(argv[2], "PORT", 1, 65535));
  if (answers) answer(port);
  ask(asker(port, argv[3]), bench::parse_number(argv[4], "RATE", 1, 10'000'000),
      bench::parse_number(argv[5], "BURST", 1, 64),
      bench::parse_number(argv[6], "COUNT", 1, 1'000'000'000));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
