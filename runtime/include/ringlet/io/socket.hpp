#pragma once

#include <ringlet/detail/borrowed.hpp>
#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/retrying.hpp>
#include <ringlet/detail/socket_operations.hpp>
#include <ringlet/file.hpp>
#include <ringlet/io/socket_address.hpp>
#include <ringlet/result.hpp>

#include <array>
#include <concepts>
#include <span>
#include <utility>

namespace ringlet::io {

/// Owns a socket of any family. Protocols, such as `ringlet::net::tcp_stream`, are built on it, and
/// so make no system calls of their own.
///
/// Tasks on any workers may use one socket at once. Reads are served in the order in which they
/// were awaited, and so are sends. The socket must exist when an operation is awaited; destroying
/// it after that is like `close`.
class socket {
 public:
  static result<socket> open(int family, int type);

  /// Takes over a descriptor, which must be non-blocking and must not linger.
  static socket adopt(int descriptor);

  explicit socket(detail::socket_state& state) noexcept : state_(&state) {}
  socket(socket&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  socket& operator=(socket other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~socket() {
    if (state_) destroy();
  }

  /// Any thread may call it. Operations that wait, and all later ones, fail with `errc::closed`.
  /// The descriptor is closed as soon as the kernel has no request on it.
  void close() noexcept;

  result<> bind(const socket_address& local) noexcept;
  result<> listen(int backlog) noexcept;
  result<socket_address> local_address() const noexcept;
  result<socket_address> peer_address() const noexcept;

  /// `setsockopt` and `getsockopt`.
  template <class Value>
  result<> set_option(int level, int name, const Value& value) noexcept {
    return write_option(level, name, {&value, sizeof value});
  }
  template <class Value = int>
  result<Value> option(int level, int name) const noexcept {
    Value value{};
    return read_option(level, name, {&value, sizeof value}).transform([&] { return value; });
  }

  /// Yields a `result<Connection>`, made from the new socket. Cancelling it leaves every connection
  /// for the next call.
  template <std::constructible_from<socket> Connection = socket>
  auto accept() noexcept {
    return accept_operation<Connection>(state());
  }

  /// Yields a `result<>`. Cancelling it unwinds the task, and the socket should then be dropped.
  detail::connect_operation connect(const socket_address& to) noexcept { return {state(), to}; }

  /// Yields a `result<chunk>` with the next bytes of a stream, up to 256 KiB, or none at its end.
  /// No buffer is held while it waits. Cancelling it consumes nothing.
  detail::receive_operation receive() noexcept { return detail::receive_operation(state()); }

  /// Yields a `result<std::size_t>`: how many bytes it put in `into`, or zero at the stream's end.
  /// Cancelling it consumes nothing.
  detail::read_operation read_some(mutable_bytes into) noexcept { return {state(), into, false}; }

  /// Fills `into` and yields its size, or fails with `errc::unexpected_end`. If it fails or is
  /// cancelled, it consumes nothing: the bytes that had arrived stay for the next call.
  detail::read_operation read_exact(mutable_bytes into) noexcept { return {state(), into, true}; }

  /// Sends all of `data`, and yields a `send_result`. Cancelling it unwinds the task if no byte has
  /// gone out, and otherwise yields `std::errc::operation_canceled` with the count.
  detail::send_operation send(bytes data) noexcept { return {state(), data}; }
  /// The send of a temporary, like any `send_vectored` of single pieces, compiles only if it is
  /// awaited in the expression that makes it.
  template <detail::temporary_bytes Range>
  detail::borrowed<detail::send_operation> send(Range&& data RINGLET_BORROWED) noexcept {
    return send(bytes(data));
  }

  /// Like `send`, for several pieces in one system call.
  auto send_vectored(bytes first, bytes second, bytes third = {}, bytes fourth = {}) noexcept {
    using operation = detail::vectored_send_operation<std::array<bytes, 4>>;
    return detail::borrowed<operation>(state(), std::array{first, second, third, fourth});
  }
  auto send_vectored(std::span<const bytes> pieces) noexcept {
    return detail::vectored_send_operation(state(), pieces);
  }

  /// Like `send`, for `count` bytes of a file from `offset` on, without a copy. It fails with
  /// `errc::unexpected_end` if the file is shorter. Other sends may come between its pieces, and
  /// the socket must outlive it.
  task<send_result> send_file(const file& source, std::uint64_t offset, std::size_t count);

  /// Tells the peer, after the sends that were awaited before, that nothing more will come.
  /// Receiving goes on. Yields a `result<>`. Cancelling it leaves the stream open.
  detail::shutdown_operation shutdown_send() noexcept {
    return detail::shutdown_operation(state());
  }

  /// For datagrams: one `recvmmsg` or `sendmmsg` over `messages.headers()`, as soon as it can move
  /// at least one. Yields a `result` of `messages.outcome(count)`. Cancelling it moves none.
  template <class Messages>
  auto receive_messages(Messages messages) noexcept {
    return detail::message_operation(state(), detail::direction::in, std::move(messages));
  }
  template <class Messages>
  auto send_messages(Messages messages) noexcept {
    return detail::message_operation(state(), detail::direction::out, std::move(messages));
  }

 private:
  friend class descriptor;

  template <class Connection>
  class [[nodiscard("co_await it")]] accept_operation : public detail::accepting {
   public:
    explicit accept_operation(detail::socket_state& listener) noexcept : accepting(listener) {}

    result<Connection> await_resume() {
      if (failed()) return error();
      return Connection(socket(*std::exchange(accepted_, nullptr)));
    }
  };

  detail::socket_state& state() const noexcept {
    if (!state_) [[unlikely]]
      detail::misuse("a socket was used after it was moved: use the object that it was moved to");
    return *state_;
  }

  void destroy() noexcept;
  result<> write_option(int level, int name, bytes value) noexcept;
  result<> read_option(int level, int name, mutable_bytes value) const noexcept;

  detail::socket_state* state_;
};

}  // namespace ringlet::io
