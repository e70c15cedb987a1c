#pragma once

#include "sim/network/byte_queue.hpp"
#include "sim/network/pieces.hpp"
#include "sim/network/socket.hpp"

#include <map>
#include <memory>

namespace ringlet::detail::inet {

/// One end of a connection: TCP's handshake, windows, retransmission and closing, without
/// congestion control or TIME_WAIT. Its node holds it until it is over, which may be long after its
/// socket has closed. Whoever calls it must hold it too.
class tcp_connection final : public std::enable_shared_from_this<tcp_connection>, timeline::event {
 public:
  static std::shared_ptr<tcp_connection> open(node& home, address local, address peer,
                                              const socket_options& options);

  /// When the handshake is complete, the connection joins its listener's queue.
  static void answer(node& home, const packet_header& syn, const socket_options& options);

  tcp_connection(node& home, address local, address peer, const socket_options& options) noexcept;

  const address& local() const noexcept { return local_; }
  const address& peer() const noexcept { return peer_; }
  node_id peer_node() const noexcept { return peer_node_; }
  const socket_options& options() const noexcept { return options_; }

  // For its node.

  bool is_meant_by(const packet_header& segment) const noexcept;
  bool is_older_than(const packet_header& syn) const noexcept {
    return state_ != state::calling && peer_number_ < syn.sender;
  }
  void receive(packet::pointer segment);

  /// Tells the peer nothing. `error` is zero after an orderly close.
  void end(int error);

  // For its socket.

  void attach(const socket& owner) noexcept { owner_ = &owner; }
  void configure(const socket_options& options);

  bool is_opening() const noexcept { return state_ < state::established; }
  bool is_over() const noexcept { return state_ == state::over; }
  bool is_readable() const noexcept;
  bool is_writable() const noexcept;
  int take_error() noexcept { return std::exchange(error_, 0); }

  int read(pieces into);
  int write(pieces data);
  void stop_reading() noexcept;
  void stop_writing();
  void close();

  /// Ends it, and tells the peer.
  void abort(int error);

 private:
  enum class state : std::uint8_t { calling, answering, established, over };

  /// What the timer is for.
  enum class awaited : std::uint8_t { nothing, handshake, ack, window, fin, sign_of_life };

  void send(packet_kind kind, std::uint64_t offset = 0, std::span<const std::byte> payload = {});
  void send_greeting();
  void send_what_fits();

  /// Whether the connection is established now.
  bool shake_hands(const packet_header& segment);
  void on_reset();
  void on_acknowledgement(const packet_header& segment);
  void on_content(packet::pointer segment);

  awaited what_is_awaited() const noexcept;
  clock::duration patience() const noexcept;
  bool has_waited_enough() const noexcept;
  void update_timer();
  void start_timer();
  void happen() noexcept override;

  /// All of `count`, unless the link cuts it short.
  std::size_t portion_of(std::size_t count, node_id from, node_id to) const noexcept;

  /// How many more bytes the send buffer and `TCP_NOTSENT_LOWAT` allow.
  std::uint64_t room_to_write() const noexcept;

  std::uint64_t window_end() const noexcept;
  std::uint64_t stream_end() const noexcept { return written_ + (writes_no_more_ ? 1 : 0); }
  void announce_change() const noexcept;

  node& home_;
  address local_, peer_;
  node_id peer_node_;
  std::uint64_t number_;
  std::uint64_t peer_number_ = 0;
  socket_options options_;
  const socket* owner_ = nullptr;
  state state_ = state::calling;
  int error_ = 0;
  bool orphaned_ = false;  ///< Its socket has closed.

  byte_queue outgoing_;  ///< What is written and not acknowledged.
  std::uint64_t acknowledged_ = 0;
  std::uint64_t next_to_send_ = 0;
  std::uint64_t ever_sent_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t peer_window_end_ = 0;
  bool writes_no_more_ = false;

  byte_queue incoming_;
  std::multimap<std::uint64_t, packet::pointer> early_;  ///< What came before its turn, by offset.
  std::uint64_t received_ = 0;
  std::uint64_t advertised_ = 0;
  bool peer_finished_ = false;
  bool reads_no_more_ = false;

  awaited awaited_ = awaited::nothing;
  clock::time_point waiting_since_;
  int attempts_ = 0;    ///< In this wait.
  int unanswered_ = 0;  ///< Of those, since the peer was last heard.
};

}  // namespace ringlet::detail::inet
