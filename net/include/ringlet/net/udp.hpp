#pragma once

#include <ringlet/io/socket.hpp>
#include <ringlet/net/udp/datagram.hpp>
#include <ringlet/net/udp/messages.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace ringlet::net {

/// Memory to receive many datagrams into with one system call.
class datagram_batch {
 public:
  /// Holds any datagram, and any run of them that the kernel has joined.
  static constexpr std::size_t largest_size = 65536;

  /// Throws `std::invalid_argument` unless there are 1 to 1,024 slots of 1 to 65,536 bytes.
  explicit datagram_batch(std::size_t slots = 32, std::size_t slot_size = largest_size);

 private:
  friend class udp_socket;

  struct filling {
    std::span<mmsghdr> headers() const noexcept;
    std::span<const datagram> outcome(std::size_t count) const;

    datagram_batch* batch;
  };

  std::size_t slot_size_;
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(modernize-avoid-c-arrays): it stays untouched.
  std::vector<detail::envelope> envelopes_;
  std::vector<mmsghdr> headers_;
  std::vector<datagram> received_;
};

struct udp_options {
  /// Lets other sockets that also set this share the port, and the datagrams.
  bool reuse_port = false;

  /// For an IPv6 address: refuses IPv4 peers.
  bool v6_only = false;

  /// Lets the kernel hand over a run of datagrams from one peer in one piece (GRO), which is
  /// several times faster in bulk. They must then be received in batches with slots of the largest
  /// size.
  bool coalesce = false;
};

/// A UDP port. Tasks on any workers may use it at once, and each operation that is not a task can
/// be a branch of `select`. Cancelling a receive consumes nothing.
class udp_socket : io::socket {
 public:
  /// It works outside a task too. Port 0 picks a free one.
  static result<udp_socket> bind(const endpoint& local, const udp_options& options = {});

  /// Yields a `result<>`. From then on only that peer is heard, sends need no address, and a port
  /// that refuses fails a later operation with `std::errc::connection_refused`.
  auto connect(const endpoint& peer) noexcept { return socket::connect(peer.to_socket_address()); }

  /// Yields a `result<datagram>` that lies in `into`.
  auto receive(io::mutable_bytes into) noexcept {
    if (coalesces_) refuse_small_memory();
    return receive_messages(detail::one_incoming{into});
  }

  /// Yields a `result<std::span<const datagram>>` with as many as have arrived, and at least one.
  /// They are valid until the batch is used again.
  auto receive_batch(datagram_batch& into) noexcept {
    if (coalesces_ && into.slot_size_ < datagram_batch::largest_size) refuse_small_memory();
    return receive_messages(datagram_batch::filling{&into});
  }

  /// Yields a `result<>`, with `std::errc::message_size` for too much data. Cancelling it sends
  /// nothing.
  auto send_to(io::bytes data, const endpoint& to) noexcept {
    return send_messages(detail::one_outgoing{{data, to}});
  }
  auto send(io::bytes data) noexcept { return send_messages(detail::one_outgoing{{data}}); }
  /// The send of a temporary compiles only if it is awaited in the expression that makes it.
  template <ringlet::detail::temporary_bytes Range>
  auto send_to(Range&& data RINGLET_BORROWED, const endpoint& to) noexcept {
    return ringlet::detail::borrowed(send_to(io::bytes(data), to));
  }
  template <ringlet::detail::temporary_bytes Range>
  auto send(Range&& data RINGLET_BORROWED) noexcept {
    return ringlet::detail::borrowed(send(io::bytes(data)));
  }

  /// Sends them in order, many in each system call. After an error or a cancellation, `sent()`
  /// counts the datagrams that went out. The socket must outlive this and the next.
  task<io::send_result> send_batch(std::span<const outgoing_datagram> datagrams);

  /// Sends `data` as datagrams of `segment_size` bytes, of which the last may be shorter. The
  /// kernel cuts them (GSO), so each must fit the path's MTU. `sent()` counts bytes.
  task<io::send_result> send_segments(io::bytes data, std::size_t segment_size,
                                      std::optional<endpoint> to = {});

  const endpoint& local_endpoint() const noexcept { return local_; }

  using socket::close;
  using socket::option;
  using socket::set_option;

 private:
  udp_socket(io::socket bound, const endpoint& local, bool coalesces) noexcept
      : socket(std::move(bound)), local_(local), coalesces_(coalesces) {}

  [[noreturn]] static void refuse_small_memory() noexcept;

  endpoint local_;
  bool coalesces_;
};

}  // namespace ringlet::net
