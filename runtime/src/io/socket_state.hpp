#pragma once

#include <ringlet/detail/socket_operations.hpp>

#include "driver/host.hpp"
#include "io/inbox.hpp"

#include <optional>
#include <system_error>

namespace ringlet::detail {

// Errors that are stored beside values of `errno`.
inline constexpr int closed_here = -1;
inline constexpr int ended_early = -2;
inline constexpr int out_of_reach = -3;

std::error_code to_error_code(int error) noexcept;

/// A descriptor, the operations that wait on it, and the receive that fills its inbox.
///
/// `lock` guards everything. It is taken inside a strand's lock, and a driver's inside it.
///
/// The descriptor is closed when that has been asked for, no operation is queued and no receive is
/// in flight. So no request can ever meet another socket under the same number. The state is
/// deleted when, besides, its handle is gone.
class socket_state final : io_target, public allocated_like_frames, immovable {
 public:
  socket_state(host& of_host, int number) noexcept : machine(of_host), descriptor(number) {
    machine.hold();
  }
  ~socket_state() { machine.let_go(); }

  /// Nothing crosses the edge of a simulated host.
  bool is_out_of_reach() const noexcept {
    const host& caller = host::current();
    return &caller != &machine && (caller.is_simulated() || machine.is_simulated());
  }

  /// Releases the lock after a change that may have left the socket unused.
  void unlock_and_settle() noexcept;

  // Under the lock.

  void close() noexcept;
  intrusive_list<socket_operation>& queue(direction way) noexcept {
    return way == direction::in ? readers_ : writers_;
  }

  /// Starts a request about this socket through the calling worker's ring, which it returns.
  reactor& start(request what, io_target& target) const noexcept;

  /// Has the kernel fill the inbox, through the calling worker's ring, unless it does already.
  void start_receiving() noexcept;

  /// Linux tells only one caller of a reset. If that was a send, readers must still learn of it.
  void send_ended(int error) noexcept;

  /// `end`, once no send can change it any more.
  std::optional<int> settled_end() const noexcept;

  /// Reads into a private buffer if the pool ran out while bytes were waiting, or if a flood
  /// has more: through the ring it would get only its share in each batch, and fall behind.
  void receive_directly() noexcept;

  /// Reads past the inbox, which is empty, if that is possible and likely to pay. Returns how many.
  std::size_t try_read_directly(std::span<std::byte> into) noexcept;

  /// Replies share a system call with those of other sockets, at the end of the batch. A stream of
  /// sends would wait a batch for each, so it makes its own calls. Returns what went out, or a
  /// negated `errno`.
  int send_if_streaming(const request& what) noexcept;

  spin_lock lock;
  bool closed = false;
  bool has_handle = true;
  bool listening = false;
  bool is_tcp = false;
  bool needs_host = false;   ///< It was accepted, and has not been given to a worker yet.
  bool likely_ready = true;  ///< The kernel may hold bytes, or connections, for it.
  bool was_emptied = false;  ///< The last batch of datagrams left none behind.
  host& machine;
  const int descriptor;
  int unclaimed = -1;  ///< A connection that was accepted for a `select` that another branch won.

  /// Why no more bytes will come after those in the inbox: zero for the end of the stream.
  std::optional<int> end;
  inbox received;

 private:
  /// The largest buffer that one piece of input has filled: none, a small one or a large one.
  enum class flow : std::uint8_t { trickle, bulk, flood };

  void note_arrival(int count) noexcept;
  void complete(completion& news) noexcept override;
  std::size_t read_directly(std::span<std::byte> into) noexcept;

  intrusive_list<socket_operation> readers_;
  intrusive_list<socket_operation> writers_;
  reactor* receiving_on_ = nullptr;
  std::uint32_t spin_mark_ = 0;
  int broken_by_ = 0;  ///< The `errno` with which a send found the connection cut off.
  request_kind receiving_ = request_kind::receive_small;
  flow flow_ = flow::trickle;  ///< Since the last receive started.
  bool starved_ = false;
  std::uint8_t sends_in_a_row_ = 0;  ///< Since anything arrived.
  bool released_ = false;
};

}  // namespace ringlet::detail
