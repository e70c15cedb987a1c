#include "sim/network/socket_layer.hpp"

#include "sim/network/descriptor_table.hpp"
#include "sim/network/tcp_socket.hpp"
#include "sim/network/udp_socket.hpp"

#include <poll.h>

namespace ringlet::detail {
namespace {

/// Like `sendmmsg` and `recvmmsg`, it reports an error only if no message came before it.
int transfer_each(std::span<mmsghdr> messages, auto transfer) {
  int done = 0;
  for (mmsghdr& each : messages) {
    const int size = transfer(each.msg_hdr);
    if (size < 0) return done > 0 ? done : size;
    each.msg_len = size;
    ++done;
  }
  return done;
}

int report(const inet::address& known, int family, io::socket_address& found) {
  found.size = known.write(family, found.get(), found.size);
  return 0;
}

}  // namespace

socket_layer::socket_layer(network& net, node_id node)
    : home_(net.node_at(node)),
      table_(std::make_unique<inet::descriptor_table>(home_.in_use, [this] { on_news(); })) {}

socket_layer::~socket_layer() = default;

template <class Call>
int socket_layer::with(int descriptor, Call call) noexcept {
  inet::socket* found = table_->find(descriptor);
  return found ? call(*found) : -EBADF;
}

void socket_layer::kill() noexcept {
  dead_ = true;
  table_->close_all();
}

std::unique_ptr<driver> socket_layer::make_driver(const driver_options& /*options*/) {
  return inet::make_driver_for(*table_);
}

int socket_layer::open(int family, int type) noexcept {
  if (dead_) return -EBADF;
  if (family != AF_INET && family != AF_INET6) return -EAFNOSUPPORT;
  type &= ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (type == SOCK_STREAM) return table_->add(std::make_unique<inet::tcp_socket>(home_, family));
  if (type == SOCK_DGRAM) return table_->add(std::make_unique<inet::udp_socket>(home_, family));
  return -ESOCKTNOSUPPORT;
}

void socket_layer::close(int socket) noexcept { table_->close(socket); }

int socket_layer::bind(int socket, const io::socket_address& local) noexcept {
  return with(socket, [&](inet::socket& it) { return it.bind(local); });
}

int socket_layer::listen(int socket, int backlog) noexcept {
  return with(socket, [&](inet::socket& it) { return it.listen(backlog); });
}

int socket_layer::accept(int socket) noexcept {
  return with(socket, [&](inet::socket& it) { return table_->accept(it); });
}

int socket_layer::connect(int socket, const io::socket_address& to) noexcept {
  return with(socket, [&](inet::socket& it) { return it.connect(to); });
}

int socket_layer::receive(int socket, io::mutable_bytes into) noexcept {
  return with(socket, [&](inet::socket& it) { return it.read(into); });
}

int socket_layer::poll(int descriptor, short events) noexcept {
  return with(descriptor, [&](const inet::socket& it) {
    return int{((events & POLLIN) && it.is_readable()) || ((events & POLLOUT) && it.is_writable())};
  });
}

int socket_layer::peek(int socket) noexcept {
  return with(socket, [](inet::socket& it) { return it.peek(); });
}

int socket_layer::watch_output(int descriptor) noexcept {
  // It works around a habit of io_uring's polls, which this driver does not have.
  return with(descriptor, [](const inet::socket&) { return -EOPNOTSUPP; });
}

int socket_layer::read(int descriptor, io::mutable_bytes into) noexcept {
  return receive(descriptor, into);
}

int socket_layer::write(int descriptor, io::bytes data) noexcept {
  return with(descriptor, [&](inet::socket& it) { return it.write(data); });
}

int socket_layer::receive_messages(int socket, std::span<mmsghdr> messages) noexcept {
  return with(socket, [&](inet::socket& it) {
    return transfer_each(messages, [&](msghdr& each) { return it.receive(each); });
  });
}

int socket_layer::send_messages(int socket, std::span<mmsghdr> messages) noexcept {
  return with(socket, [&](inet::socket& it) {
    return transfer_each(messages, [&](const msghdr& each) { return it.send(each); });
  });
}

int socket_layer::send_file(int /*socket*/, int /*file*/, std::uint64_t /*offset*/,
                            std::size_t /*count*/) noexcept {
  return -EOPNOTSUPP;  // It has no files.
}

int socket_layer::shutdown(int socket, int how) noexcept {
  return with(socket, [&](inet::socket& it) { return it.shutdown(how); });
}

int socket_layer::local_address(int socket, io::socket_address& found) noexcept {
  return with(socket, [&](const inet::socket& it) { return report(it.local(), it.family, found); });
}

int socket_layer::peer_address(int socket, io::socket_address& found) noexcept {
  return with(socket, [&](const inet::socket& it) {
    const std::optional<inet::address> peer = it.peer();
    return peer ? report(*peer, it.family, found) : -ENOTCONN;
  });
}

int socket_layer::set_option(int socket, int level, int name, io::bytes value) noexcept {
  return with(socket, [&](inet::socket& it) { return it.set_option(level, name, value); });
}

int socket_layer::get_option(int socket, int level, int name, io::mutable_bytes value) noexcept {
  return with(socket, [&](inet::socket& it) { return it.get_option(level, name, value); });
}

}  // namespace ringlet::detail
