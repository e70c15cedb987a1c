#pragma once

#include <ringlet/detail/misuse.hpp>
#include <ringlet/error.hpp>
#include <ringlet/net/stream.hpp>
#include <ringlet/net/tls/connection.hpp>
#include <ringlet/net/tls/context.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace ringlet::net::tls {

/// An encrypted connection, from `accept` or `connect`. Destroying it is like `close`.
///
/// One task may read while another sends, on any workers. Several that read are served in turn,
/// and so are several that send, whose bytes never interleave.
template <net::stream Transport>
class stream {
  using connection = detail::connection_over<Transport>;

 public:
  explicit stream(std::shared_ptr<connection> made) noexcept : connection_(std::move(made)) {}
  stream(stream&&) noexcept = default;
  stream& operator=(stream other) noexcept {
    std::swap(connection_, other.connection_);
    return *this;
  }
  ~stream() {
    if (connection_) close();
  }

  /// Yields the next bytes, and an empty chunk after the peer's close_notify. If the transport ends
  /// without that, it fails with `errc::truncated`. Cancelling it consumes nothing.
  task<result<io::chunk>> receive() { return connection::receive(shared()); }

  /// Like `receive`, but yields how many bytes it put in `into`.
  task<result<std::size_t>> read_some(io::mutable_bytes into) {
    return connection::read(shared(), into, false);
  }

  /// Fills `into`, or fails, with `ringlet::errc::unexpected_end` after a close_notify. If it fails
  /// or is cancelled, it consumes nothing.
  task<result<std::size_t>> read_exact(io::mutable_bytes into) {
    return connection::read(shared(), into, true);
  }

  /// Sends all of `data`. Cancelling it unwinds the task if nothing was encrypted, and otherwise
  /// yields `std::errc::operation_canceled` with the count of what was. Those bytes go out by
  /// themselves, ahead of later ones, as long as the stream is open; `shutdown_send` waits for
  /// them.
  task<io::send_result> send(io::bytes data) { return send_vectored(data, {}).work; }
  template <ringlet::detail::temporary_bytes Range>
  ringlet::detail::borrowed<task<io::send_result>> send(Range&& data RINGLET_BORROWED) {
    return send_vectored(data, {});
  }

  /// Like `send`. Small pieces share a record.
  ringlet::detail::borrowed<task<io::send_result>> send_vectored(io::bytes first, io::bytes second,
                                                                 io::bytes third = {},
                                                                 io::bytes fourth = {}) {
    return connection::send(shared(), std::array{first, second, third, fourth});
  }
  task<io::send_result> send_vectored(std::span<const io::bytes> pieces) {
    return connection::send(shared(), pieces);
  }

  /// Sends close_notify after the sends that were awaited before, and half-closes the transport.
  /// Receiving goes on. If it is cancelled, close_notify may have been queued; call it again.
  task<result<>> shutdown_send() { return connection::shutdown_send(shared()); }

  /// Closes the transport, without close_notify: unless `shutdown_send` came first, the peer sees a
  /// stream that was cut off. To be sure that all has arrived, also read to the end first. Any
  /// thread may call it. Operations that wait, and all later ones, fail with
  /// `ringlet::errc::closed`.
  void close() noexcept { shared()->close(); }

  /// Has the next send change the keys, and ask the peer to change its own. TLS 1.2 ignores it.
  void update_keys() noexcept { shared()->update_keys(); }

  session_info info() const { return shared()->info(); }

  /// For its addresses and options. Reading or sending on it would break the stream.
  Transport& transport() noexcept { return shared()->transport; }
  const Transport& transport() const noexcept { return shared()->transport; }

 private:
  const std::shared_ptr<connection>& shared() const noexcept {
    if (!connection_) [[unlikely]]
      ringlet::detail::misuse("a TLS stream was used after it was moved: use its new owner");
    return connection_;
  }

  std::shared_ptr<connection> connection_;
};

/// The server's side of a handshake. If it fails or is cancelled, the transport is closed.
template <net::stream Transport>
task<result<stream<Transport>>> accept(Transport transport, server_context context) {
  auto made = std::make_shared<detail::connection_over<Transport>>(std::move(transport));
  const result<> shaken = co_await made->accept(std::move(context));
  if (!shaken) co_return shaken.error();
  co_return stream<Transport>(std::move(made));
}

/// The client's side. The server's certificate must be for `host_name`, which is a DNS name or a
/// numeric address without brackets. If it fails or is cancelled, the transport is closed.
template <net::stream Transport>
task<result<stream<Transport>>> connect(Transport transport, std::string host_name,
                                        client_context context) {
  auto made = std::make_shared<detail::connection_over<Transport>>(std::move(transport));
  const result<> shaken = co_await made->connect(std::move(host_name), std::move(context));
  if (!shaken) co_return shaken.error();
  co_return stream<Transport>(std::move(made));
}

}  // namespace ringlet::net::tls
