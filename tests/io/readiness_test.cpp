// Where a descriptor is ready in unusual ways.
#include "support/sockets.hpp"

#include <netinet/in.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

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

/// The threads in which io_uring makes calls that block.
int kernel_threads() {
  int count = 0;
  for (const auto& each : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(each.path() / "comm") >> name;
    count += name.starts_with("iou-wrk");
  }
  return count;
}

}  // namespace

TEST_CASE("a send to a peer that does not read waits quietly, whatever that peer has signalled") {
  const bool urgent = GENERATE(false, true);
  const bool vectored = GENERATE(false, true);
  CAPTURE(urgent, vectored);
  const std::array<int, 2> ends = unix_pair();
  // Only some kernels know urgent bytes on Unix sockets.
  if (!urgent || send(ends[1], "!", 1, MSG_OOB) != 1) REQUIRE(shutdown(ends[1], SHUT_WR) == 0);
  const std::string text = test::numbered(1 << 20);
  const int threads_before = kernel_threads();
  runtime rt(test::options());
  rt.block_on([&]() -> task<> {
    io::socket near = io::socket::adopt(ends[0]);
    io::socket far = io::socket::adopt(ends[1]);
    const auto send_from = [&](std::size_t done) -> task<io::send_result> {
      const std::string_view rest = std::string_view(text).substr(done);
      if (vectored) co_return co_await near.send_vectored(rest, {});
      co_return co_await near.send(rest);
    };
    const io::send_result first = co_await timeout(20ms, send_from(0));
    CHECK(first.error() == std::errc::timed_out);
    const io::send_result second = co_await timeout(20ms, send_from(first.sent()));
    CHECK(second.error() == std::errc::timed_out);
    CHECK(kernel_threads() <= threads_before);
    CHECK(test::total(rt, &worker_metrics::submissions) < 20);

    std::string received(text.size(), ' ');
    const auto [last, count] =
        co_await when_all(send_from(first.sent() + second.sent()), far.read_exact(received));
    CHECK(last.has_value());
    CHECK((received == text));
  });
}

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
