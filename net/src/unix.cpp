#include <ringlet/error.hpp>
#include <ringlet/net/unix.hpp>
#include <ringlet/sim/active.hpp>
#include <ringlet/sleep.hpp>

#include "socket_file.hpp"

#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace ringlet::net {
namespace {

using namespace std::chrono_literals;

bool is_abstract(std::string_view address) { return address.starts_with('@'); }

/// A path has a zero byte after it, and an abstract name has one before it.
result<io::socket_address> to_socket_address(std::string_view address) {
  const bool abstract = is_abstract(address);
  const std::string_view name = address.substr(abstract ? 1 : 0);
  if (name.empty() || (!abstract && name.find('\0') != std::string_view::npos))
    return net_errc::bad_path;

  sockaddr_un local{};
  if (name.size() >= sizeof local.sun_path) return net_errc::path_too_long;
  local.sun_family = AF_UNIX;
  std::ranges::copy(name, &local.sun_path[abstract ? 1 : 0]);

  io::socket_address wrapped;
  wrapped.size = offsetof(sockaddr_un, sun_path) + name.size() + 1;
  std::memcpy(&wrapped.storage, &local, sizeof local);
  return wrapped;
}

}  // namespace

task<result<unix_stream>> unix_stream::connect(std::string address) {
  const result<io::socket_address> to = to_socket_address(address);
  result<io::socket> opened =
      to.and_then([](const auto&) { return io::socket::open(AF_UNIX, SOCK_STREAM); });
  if (!opened) co_return opened.error();

  // The kernel keeps no attempt pending on a full backlog, and signals nothing when there is room.
  for (clock::duration pause = 100us;; pause = std::min<clock::duration>(2 * pause, 50ms)) {
    const result<> connected = co_await opened->connect(*to);
    if (connected) co_return unix_stream(std::move(*opened));
    if (connected.error() != std::errc::resource_unavailable_try_again) co_return connected.error();
    co_await sleep_for(pause);
  }
}

result<std::pair<unix_stream, unix_stream>> unix_stream::pair() {
  if (sim::is_active()) return errc::not_simulated;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return std::error_code(errno, std::system_category());
  return std::pair(unix_stream(adopt(ends[0])), unix_stream(adopt(ends[1])));
}

result<credentials> unix_stream::peer_credentials() const noexcept {
  return option<ucred>(SOL_SOCKET, SO_PEERCRED).transform([](const ucred& peer) {
    return credentials{.process = peer.pid, .user = peer.uid, .group = peer.gid};
  });
}

task<result<unix_listener>> unix_listener::bind(std::string address, unix_listen_options options) {
  const result<io::socket_address> local = to_socket_address(address);
  if (!local) co_return local.error();
  const bool has_file = !is_abstract(address);
  if (options.permissions && !has_file) co_return std::errc::operation_not_supported;
  result<io::socket> opened = io::socket::open(AF_UNIX, SOCK_STREAM);
  if (!opened) co_return opened.error();

  result<> outcome = opened->bind(*local);
  if (has_file && outcome.error() == std::errc::address_in_use) {
    outcome = co_await remove_stale_socket(address, *local);
    if (outcome) outcome = opened->bind(*local);
  }
  if (!outcome) co_return outcome.error();

  unix_listener bound(std::move(*opened), std::move(address));
  if (has_file) bound.file_ = std::make_unique<socket_file>(bound.address_);
  if (options.permissions) outcome = bound.file_->set_permissions(*options.permissions);
  if (outcome) outcome = bound.listening_.listen(options.backlog);
  if (!outcome) co_return outcome.error();
  co_return bound;
}

unix_listener::unix_listener(io::socket listening, std::string address) noexcept
    : listening_(std::move(listening)), address_(std::move(address)) {}

unix_listener::unix_listener(unix_listener&& other) noexcept = default;
unix_listener::~unix_listener() = default;

unix_listener& unix_listener::operator=(unix_listener other) noexcept {
  std::swap(listening_, other.listening_);
  address_.swap(other.address_);
  file_.swap(other.file_);
  return *this;
}

void unix_listener::close() noexcept {
  if (file_) file_->remove();
  listening_.close();
}

}  // namespace ringlet::net
