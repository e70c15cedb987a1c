#pragma once

#include <ringlet/io/socket.hpp>

#include <utility>

namespace ringlet::io {

/// Lets tasks wait for any descriptor that `poll` can: a pipe, a terminal, or the socket of a
/// library such as libpq. One task may wait or read while another waits or writes.
class descriptor {
 public:
  /// For a descriptor that stays its owner's. This holds a duplicate, so the owner may close or
  /// reuse the number at any time, and the file stays open until this is gone too.
  static result<descriptor> watch(int number);

  /// Takes over a descriptor.
  static descriptor adopt(int number) { return descriptor(socket::adopt(number)); }

  /// Each yields a `result<>` once `poll` would return: also at an error or a hang-up, which the
  /// next call then meets. Cancelling it unwinds the task at once.
  detail::readiness_operation readable() noexcept { return {held_.state(), detail::direction::in}; }
  detail::readiness_operation writable() noexcept {
    return {held_.state(), detail::direction::out};
  }

  // For these the descriptor must be non-blocking.

  /// Yields a `result<std::size_t>`, which is zero at the end. Cancelling it consumes nothing.
  /// In a `select`, it fails with `EAGAIN` if another process takes the bytes first.
  detail::plain_read_operation read_some(mutable_bytes into) noexcept {
    return {held_.state(), into};
  }

  /// Like `socket::send`. A reader that is gone gives `std::errc::broken_pipe`, and no signal.
  /// Other writes may come between its pieces, and this must outlive it.
  task<send_result> write(bytes data);

  /// Operations that wait, and all later ones, fail with `errc::closed`.
  void close() noexcept { held_.close(); }

 private:
  explicit descriptor(socket held) noexcept : held_(std::move(held)) {}

  socket held_;
};

}  // namespace ringlet::io
