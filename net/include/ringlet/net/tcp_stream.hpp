#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/error.hpp>
#include <ringlet/io/socket.hpp>
#include <ringlet/net/endpoint.hpp>
#include <ringlet/task.hpp>

#include <chrono>
#include <utility>

namespace ringlet::net {

/// A TCP connection. Destroying it closes it.
///
/// One task may read while another sends, on any workers. Several that read are served in turn,
/// and so are several that send, whose bytes never interleave. `io::socket` says what each
/// operation yields and what cancelling it does: none of them loses a byte.
///
/// Small sends go out at once: Nagle's algorithm is off.
class tcp_stream : io::socket {
 public:
  explicit tcp_stream(io::socket connected) noexcept : socket(std::move(connected)) {}

  /// Cancelling it abandons the attempt.
  static task<result<tcp_stream>> connect(endpoint to);

  using socket::read_exact;
  using socket::read_some;
  using socket::receive;
  using socket::send;
  using socket::send_file;
  using socket::send_vectored;
  using socket::shutdown_send;

  using socket::close;

  result<endpoint> local_endpoint() const noexcept;
  result<endpoint> peer_endpoint() const noexcept;

  result<> set_no_delay(bool on) noexcept;

  /// Probes a peer that has been silent for `idle`, so that a vanished one ends the connection.
  /// Zero turns that off.
  result<> set_keep_alive(std::chrono::seconds idle) noexcept;

  /// The kernel's buffers, in bytes. Setting one turns its automatic tuning off.
  result<> set_send_buffer_size(int size) noexcept;
  result<> set_receive_buffer_size(int size) noexcept;

  using socket::option;
  using socket::set_option;
};

}  // namespace ringlet::net
