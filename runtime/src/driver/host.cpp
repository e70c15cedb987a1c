#include "driver/host.hpp"

#include <ringlet/detail/misuse.hpp>
#include <ringlet/random.hpp>
#include <ringlet/sim/active.hpp>

#include "driver/direct_send.hpp"
#include "driver/epoll_driver.hpp"
#include "driver/signal_source.hpp"
#include "driver/system_call.hpp"
#include "driver/unique_descriptor.hpp"
#include "driver/uring_driver.hpp"

#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <tuple>
#include <utility>

namespace ringlet::detail {
namespace {

constinit real_host linux_host;

constexpr int descriptor_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

/// For the calls that have no `MSG_NOSIGNAL`. The signal goes to the calling thread.
int without_sigpipe(std::size_t wanted, auto call) {
  sigset_t pipe{};
  sigset_t before{};
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, &before);
  const int outcome = or_errno(call());
  // It also comes with a short count, if the reader leaves halfway.
  if (outcome != -EAGAIN && std::cmp_less(outcome, wanted)) {
    const timespec at_once{};
    sigtimedwait(&pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return outcome;
}

}  // namespace

constinit thread_local host* host::of_this_thread = &linux_host;

host& host::real() noexcept { return linux_host; }

clock::time_point real_host::now() noexcept { return std::chrono::steady_clock::now(); }

std::chrono::system_clock::time_point real_host::wall_time() noexcept {
  return std::chrono::system_clock::now();
}

std::uint64_t real_host::random_seed() noexcept {
  std::uint64_t seed = 0;
  if (getentropy(&seed, sizeof seed) != 0) misuse("getrandom failed: let the sandbox allow it");
  return seed;
}

std::unique_ptr<driver> real_host::make_driver(const driver_options& options) {
  return options.kind == io_driver::epoll ? make_epoll_driver(options) : make_uring_driver(options);
}

io::name_answer real_host::look_up(const std::string& name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;  // Or each address comes once for every type.
  addrinfo* first = nullptr;
  io::name_answer answer{.status = getaddrinfo(name.c_str(), nullptr, &hints, &first)};
  if (answer.status == EAI_SYSTEM) answer.system_error = errno;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, freeaddrinfo);
  for (const addrinfo* entry = first; entry; entry = entry->ai_next) {
    io::socket_address& address = answer.addresses.emplace_back();
    address.size = entry->ai_addrlen;
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
  }
  return answer;
}

int real_host::start_thread(thread_work& work) noexcept {
  const auto entry = [](void* its_work) -> void* {
    static_cast<thread_work*>(its_work)->run();
    return nullptr;
  };
  pthread_t started{};
  return pthread_create(&started, nullptr, entry, &work);
}

std::unique_ptr<signal_source> real_host::own_signals() { return nullptr; }

int real_host::open(int family, int type) noexcept {
  return or_errno(::socket(family, type | descriptor_flags, 0));
}

void real_host::close(int socket) noexcept { ::close(socket); }

int real_host::bind(int socket, const io::socket_address& local) noexcept {
  return or_errno(::bind(socket, local.get(), local.size));
}

int real_host::listen(int socket, int backlog) noexcept {
  return or_errno(::listen(socket, backlog));
}

int real_host::accept(int socket) noexcept {
  return or_errno(::accept4(socket, nullptr, nullptr, descriptor_flags));
}

int real_host::connect(int socket, const io::socket_address& to) noexcept {
  return or_errno(::connect(socket, to.get(), to.size));
}

int real_host::receive(int socket, io::mutable_bytes into) noexcept {
  return or_errno(::recv(socket, into.data(), into.size(), MSG_DONTWAIT));
}

int real_host::try_send(const request& what) noexcept { return send_directly(what); }

int real_host::poll(int descriptor, short events) noexcept {
  pollfd asked{.fd = descriptor, .events = events, .revents = 0};
  return or_errno(::poll(&asked, 1, 0));
}

int real_host::peek(int socket) noexcept {
  return or_errno(::recv(socket, nullptr, 0, MSG_PEEK | MSG_DONTWAIT));
}

int real_host::watch_output(int descriptor) noexcept {
  unique_descriptor watcher(epoll_create1(EPOLL_CLOEXEC));
  epoll_event wanted{.events = EPOLLOUT, .data = {}};
  if (watcher.get() < 0 || epoll_ctl(watcher.get(), EPOLL_CTL_ADD, descriptor, &wanted) != 0)
    return -errno;
  return watcher.release();
}

int real_host::read(int descriptor, io::mutable_bytes into) noexcept {
  return or_errno(::read(descriptor, into.data(), into.size()));
}

int real_host::write(int descriptor, io::bytes data) noexcept {
  return without_sigpipe(data.size(),
                         [&] { return ::write(descriptor, data.data(), data.size()); });
}

int real_host::receive_messages(int socket, std::span<mmsghdr> messages) noexcept {
  // With `MSG_TRUNC` the lengths are those of the datagrams, and not of what fitted.
  return or_errno(
      ::recvmmsg(socket, messages.data(), messages.size(), MSG_DONTWAIT | MSG_TRUNC, nullptr));
}

int real_host::send_messages(int socket, std::span<mmsghdr> messages) noexcept {
  return or_errno(
      ::sendmmsg(socket, messages.data(), messages.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
}

int real_host::send_file(int socket, int file, std::uint64_t offset, std::size_t count) noexcept {
  auto from = static_cast<off_t>(offset);
  return without_sigpipe(count, [&] { return ::sendfile(socket, file, &from, count); });
}

int real_host::shutdown(int socket, int how) noexcept { return or_errno(::shutdown(socket, how)); }

int real_host::local_address(int socket, io::socket_address& found) noexcept {
  return or_errno(::getsockname(socket, found.get(), &found.size));
}

int real_host::peer_address(int socket, io::socket_address& found) noexcept {
  return or_errno(::getpeername(socket, found.get(), &found.size));
}

int real_host::set_option(int socket, int level, int name, io::bytes value) noexcept {
  const auto size = static_cast<socklen_t>(value.size());
  return or_errno(::setsockopt(socket, level, name, value.data(), size));
}

int real_host::get_option(int socket, int level, int name, io::mutable_bytes value) noexcept {
  auto size = static_cast<socklen_t>(value.size());
  return or_errno(::getsockopt(socket, level, name, value.data(), &size));
}

}  // namespace ringlet::detail

namespace ringlet {

clock::time_point clock::now() noexcept { return detail::host::current().now(); }

std::chrono::system_clock::time_point clock::wall_time() noexcept {
  return detail::host::current().wall_time();
}

bool sim::is_active() noexcept { return detail::host::current().is_simulated(); }

random_generator::random_generator() noexcept : state_(detail::host::current().random_seed()) {}

}  // namespace ringlet
