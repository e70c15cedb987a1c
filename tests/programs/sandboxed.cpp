// Has seccomp refuse the system calls that its arguments name, as a container would. It then does
// some of everything in both modes, and prints which driver ran and why.
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <iostream>
#include <map>
#include <span>
#include <string>

namespace {

namespace net = ringlet::net;

void refuse(unsigned call) {
  std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{.len = filter.size(), .filter = filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    throw std::system_error(errno, std::system_category(), "seccomp");
}

/// Two rings of the usual size fit, and the third does not. The kernel counts by user, and exempts
/// root, so only root can do this, as a user that has no other process.
void limit_locked_memory() {
  const rlimit limit{.rlim_cur = 1200U << 10U, .rlim_max = 1200U << 10U};
  if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || setuid(60'000 + (getpid() % 5000)) != 0)
    throw std::system_error(errno, std::system_category(), "locked memory");
}

ringlet::task<long> fib(int n) {
  if (n < 2) co_return n;
  auto [a, b] = co_await ringlet::when_all(fib(n - 1), fib(n - 2));
  co_return a + b;
}

ringlet::task<bool> all_works() {
  auto listener = net::tcp_listener::bind(net::endpoint::loopback(0)).value();
  auto [client, server, sum] = co_await when_all(
      net::tcp_stream::connect(listener.local_endpoint()), listener.accept(), fib(24));
  const ringlet::file self = (co_await ringlet::file::open("/proc/self/exe")).value();
  std::array<char, 3> magic{};
  (co_await client.value().send_file(self, 1, magic.size())).value();
  (co_await server.value().read_exact(magic)).value();
  co_await ringlet::sleep_for(std::chrono::microseconds(100));
  co_return sum == 46368 && magic == std::array{'E', 'L', 'F'};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, unsigned> calls{{"io_uring_setup", SYS_io_uring_setup},
                                              {"io_uring_register", SYS_io_uring_register},
                                              {"getrandom", SYS_getrandom},
                                              {"membarrier", SYS_membarrier},
                                              {"openat2", SYS_openat2}};
  for (const char* name : std::span(argv, argc).subspan(1)) {
    if (calls.contains(name)) {
      refuse(calls.at(name));
    } else {
      limit_locked_memory();
    }
  }
  ringlet::random_generator one;
  ringlet::random_generator other;
  if (one() == other()) return 3;
  for (const auto mode :
       {ringlet::scheduling::work_stealing, ringlet::scheduling::leader_followers}) {
    ringlet::runtime runtime({.threads = 3, .mode = mode});
    if (!runtime.block_on(all_works())) return 2;
    const bool epoll = runtime.driver().kind == ringlet::io_driver::epoll;
    std::cout << (epoll ? "epoll: " : "io_uring: ") << runtime.driver().reason << '\n';
  }
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
