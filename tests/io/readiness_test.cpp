// Where a descriptor is ready in unusual ways.
#include "support/sockets.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <array>
#include <cstring>

using namespace ringlet;

namespace {

std::array<int, 2> unix_pair() {
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
  return ends;
}

void send_with_descriptor(int socket, char byte) {
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof socket)> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  auto* rights = static_cast<cmsghdr*>(message.msg_control);
  rights->cmsg_len = CMSG_LEN(sizeof socket);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  const int any = STDERR_FILENO;
  std::memcpy(CMSG_DATA(rights), &any, sizeof any);
  REQUIRE(sendmsg(socket, &message, 0) == 1);
}

}  // namespace

TEST_CASE("bytes behind a message that carries a descriptor arrive") {
  const std::array<int, 2> ends = unix_pair();
  test::run(1, [&]() -> task<> {
    io::socket reader = io::socket::adopt(ends[0]);
    std::array<char, 2> both{};
    co_await when_all(reader.read_exact(both), [&]() -> task<> {
      co_await sleep_for(1ms);
      send_with_descriptor(ends[1], 'a');
      CHECK(write(ends[1], "b", 1) == 1);
    });
    CHECK(both == std::array{'a', 'b'});
  });
  close(ends[1]);
}

TEST_CASE("a descriptor that is no longer watched wakes nobody") {
  const std::array<int, 2> ends = unix_pair();
  runtime rt(test::options(1));
  rt.block_on([&]() -> task<> {
    io::descriptor watched = io::descriptor::watch(ends[0]).value();
    static_cast<void>(co_await timeout(1ms, watched.readable()));
  });
  const std::uint64_t before = test::total(rt, &worker_metrics::parks);
  for (int i = 0; i < 30; ++i) {
    CHECK(write(ends[1], "x", 1) == 1);
    std::this_thread::sleep_for(200us);
  }
  CHECK(test::total(rt, &worker_metrics::parks) - before < 5);
  for (const int end : ends) close(end);
}

TEST_CASE("an option that would leave a socket ready for ever is refused", "[once]") {
  io::socket socket = io::socket::open(AF_INET, SOCK_DGRAM).value();
  CHECK(socket.set_option(IPPROTO_IP, IP_RECVERR, 1).error() == std::errc::operation_not_supported);
}
