#include <ringlet/error.hpp>
#include <ringlet/io/socket.hpp>

#include "io/socket_state.hpp"

#include <netinet/in.h>

#include <cstring>

namespace ringlet::io {
namespace {

using detail::host;
using detail::socket_state;

/// Calls `host::*call` on the descriptor, which the lock keeps from being closed meanwhile.
template <class Call, class... Arguments>
result<> call_on(socket_state& state, Call call, Arguments&&... arguments) noexcept {
  const detail::spin_guard guard(state.lock);
  if (state.closed) return detail::to_error_code(detail::closed_here);
  const int outcome = (state.machine.*call)(state.descriptor, arguments...);
  if (outcome < 0) return detail::to_error_code(-outcome);
  return {};
}

template <class Call>
result<socket_address> address_from(socket_state& state, Call call) noexcept {
  socket_address found;
  return call_on(state, call, found).transform([&] { return found; });
}

/// Nothing reads that queue, and a socket is ready for ever while it holds anything.
bool fills_error_queue(int level, int name) {
  return (level == IPPROTO_IP && name == IP_RECVERR) ||
         (level == IPPROTO_IPV6 && name == IPV6_RECVERR) ||
         (level == SOL_SOCKET && name == SO_TIMESTAMPING);
}

}  // namespace

result<socket> socket::open(int family, int type) {
  host& machine = host::current();
  if (machine.is_simulated() && family != AF_INET && family != AF_INET6) return errc::not_simulated;
  const int number = machine.open(family, type);
  if (number < 0) return detail::to_error_code(-number);
  auto* state = new socket_state(machine, number);
  state->is_tcp = type == SOCK_STREAM && (family == AF_INET || family == AF_INET6);
  return socket(*state);
}

socket socket::adopt(int descriptor) { return socket(*new socket_state(host::real(), descriptor)); }

void socket::close() noexcept {
  state().lock.lock();
  state_->close();
  state_->unlock_and_settle();
}

void socket::destroy() noexcept {
  state_->lock.lock();
  state_->close();
  state_->has_handle = false;
  state_->unlock_and_settle();
}

result<> socket::bind(const socket_address& local) noexcept {
  return call_on(state(), &host::bind, local);
}

result<> socket::listen(int backlog) noexcept {
  return call_on(state(), &host::listen, backlog).transform([this] {
    const detail::spin_guard guard(state_->lock);
    state_->listening = true;
  });
}

result<socket_address> socket::local_address() const noexcept {
  return address_from(state(), &host::local_address);
}

result<socket_address> socket::peer_address() const noexcept {
  return address_from(state(), &host::peer_address);
}

result<> socket::write_option(int level, int name, bytes value) noexcept {
  if (level == SOL_SOCKET && name == SO_LINGER && value.size() >= sizeof(linger)) {
    linger wanted{};
    std::memcpy(&wanted, value.data(), sizeof wanted);
    if (wanted.l_onoff && wanted.l_linger != 0) return errc::blocking_close;
  }
  if (fills_error_queue(level, name)) return std::errc::operation_not_supported;
  return call_on(state(), &host::set_option, level, name, value);
}

result<> socket::read_option(int level, int name, mutable_bytes value) const noexcept {
  return call_on(state(), &host::get_option, level, name, value);
}

}  // namespace ringlet::io
