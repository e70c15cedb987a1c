#include "sim/network/tcp_socket.hpp"

#include "sim/network/tcp_connection.hpp"

#include <algorithm>

namespace ringlet::detail::inet {
namespace {

/// Linux's `somaxconn`.
constexpr unsigned longest_backlog = 4096;

}  // namespace

tcp_socket::~tcp_socket() {
  stop_listening();
  if (connection_) connection_->close();
}

int tcp_socket::connect(const io::socket_address& to) {
  if (listening_ || connected_) return -EISCONN;
  if (connection_) return outcome_of_connecting();
  address remote;
  address from = local_;
  if (const int error = find_way(to.get(), to.size, remote, from.ip)) return error;
  if (std::cmp_not_equal(to.storage.ss_family, family)) return -EINVAL;
  // The port is not taken for good: connections to other peers may use it too.
  if (from.port == 0) from.port = home_.free_port(type, from.ip, remote);
  if (from.port == 0 || home_.has_connection(from, remote)) return -EADDRNOTAVAIL;
  local_ = from;
  connection_ = tcp_connection::open(home_, from, remote, options_);
  connection_->attach(*this);
  return -EINPROGRESS;
}

int tcp_socket::outcome_of_connecting() {
  if (connection_->is_opening()) return -EALREADY;
  connected_ = !connection_->is_over();
  if (connected_) return 0;
  const int error = std::exchange(connection_, nullptr)->take_error();
  return error ? -error : -ECONNABORTED;
}

int tcp_socket::listen(int backlog) {
  if (connection_) return -EINVAL;
  if (const int error = take_port(local_.port)) return error;
  listening_ = true;
  backlog_ = std::min(static_cast<unsigned>(backlog), longest_backlog);
  return 0;
}

void tcp_socket::stop_listening() {
  listening_ = false;
  for (const auto& each : std::exchange(waiting_, {})) each->abort(ECONNRESET);
}

void tcp_socket::enqueue(std::shared_ptr<tcp_connection> established) {
  waiting_.push_back(std::move(established));
  announce_change();
}

int tcp_socket::accept(std::unique_ptr<socket>& accepted) {
  if (!listening_) return -EINVAL;
  if (waiting_.empty()) return -EAGAIN;
  auto made = std::make_unique<tcp_socket>(home_, family);
  made->connection_ = std::move(waiting_.front());
  waiting_.pop_front();
  made->connection_->attach(*made);
  made->connected_ = true;
  made->local_ = made->connection_->local();
  made->options_ = made->connection_->options();
  accepted = std::move(made);
  return 0;
}

int tcp_socket::shutdown(int how) {
  if (listening_) {
    if (how != SHUT_WR) stop_listening();
    announce_change();
    return 0;
  }
  if (!connection_ || connection_->is_over()) return -ENOTCONN;
  if (connection_->is_opening()) {
    connection_->abort(ECONNRESET);
    return 0;
  }
  if (how != SHUT_WR) connection_->stop_reading();
  if (how != SHUT_RD) connection_->stop_writing();
  return 0;
}

int tcp_socket::send(const msghdr& message) {
  return connection_ ? connection_->write(pieces(message)) : -EPIPE;
}

int tcp_socket::receive(msghdr& message) {
  message.msg_namelen = 0;
  message.msg_controllen = 0;
  message.msg_flags = 0;
  return connection_ ? connection_->read(pieces(message)) : -ENOTCONN;
}

int tcp_socket::peek() noexcept {
  msghdr nothing{};
  return receive(nothing);
}

bool tcp_socket::is_readable() const noexcept {
  if (listening_) return !waiting_.empty();
  return !connection_ || connection_->is_readable();
}

bool tcp_socket::is_writable() const noexcept { return !connection_ || connection_->is_writable(); }

std::optional<address> tcp_socket::peer() const noexcept {
  if (!connection_ || connection_->is_opening() || connection_->is_over()) return std::nullopt;
  return connection_->peer();
}

int tcp_socket::take_error() noexcept { return connection_ ? connection_->take_error() : 0; }

void tcp_socket::on_options_changed() noexcept {
  if (connection_) connection_->configure(options_);
}

}  // namespace ringlet::detail::inet
