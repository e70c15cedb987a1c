#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/net/endpoint.hpp>
#include <ringlet/net/host_port.hpp>
#include <ringlet/net/stream_socket.hpp>
#include <ringlet/task.hpp>

#include <chrono>
#include <string>
#include <vector>

namespace ringlet::net {

struct connect_options {
  /// For the look-up and all attempts together. After it, the error is `std::errc::timed_out`.
  delay timeout = std::chrono::seconds(30);

  /// How long an attempt has to itself before the next starts beside it. At least 10 ms are used.
  delay stagger = std::chrono::milliseconds(250);
};

/// A TCP connection. Small sends go out at once: Nagle's algorithm is off.
class tcp_stream : public stream_socket {
 public:
  using stream_socket::stream_socket;

  /// One attempt, for as long as the kernel keeps trying. Cancelling it abandons the attempt.
  static task<result<tcp_stream>> connect(endpoint to);

  /// Yields a connection to the first of `candidates` that answers, and closes the others. As in
  /// RFC 8305, IPv6 and IPv4 take turns, and the next attempt starts when one fails or is slow. If
  /// all fail, an answer such as a refusal is preferred to silence, and that to having no route.
  /// Cancelling it abandons every attempt.
  static task<result<tcp_stream>> connect(std::vector<endpoint> candidates,
                                          connect_options options = {});

  /// The same with what `resolve` finds, as in `connect("example.org:80")`.
  static task<result<tcp_stream>> connect(std::string host_and_port, connect_options options = {});
  static task<result<tcp_stream>> connect(host_port to, connect_options options = {});

  result<endpoint> local_endpoint() const noexcept;
  result<endpoint> peer_endpoint() const noexcept;

  result<> set_no_delay(bool on) noexcept;

  /// Probes a peer that has been silent for `idle`, so that a vanished one ends the connection.
  /// Zero turns that off.
  result<> set_keep_alive(std::chrono::seconds idle) noexcept;

  /// The kernel's buffers, in bytes. Setting one turns its automatic tuning off. A fixed receive
  /// buffer that overfills makes Linux drop segments, which can stall a connection for long.
  result<> set_send_buffer_size(int size) noexcept;
  result<> set_receive_buffer_size(int size) noexcept;

  /// Makes closing, also by the end of the process, discard what is unsent and reset the
  /// connection, so that the peer sees an error instead of a clean end.
  result<> set_reset_on_close(bool on) noexcept;
};

}  // namespace ringlet::net
