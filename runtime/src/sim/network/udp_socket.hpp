#pragma once

#include "sim/network/socket.hpp"

namespace ringlet::detail::inet {

class udp_socket final : public socket {
 public:
  udp_socket(node& home, int its_family) noexcept : socket(home, its_family, SOCK_DGRAM) {}
  ~udp_socket() override;

  /// Takes a datagram, or the news that one of its own was refused.
  void deliver(packet::pointer arrived) noexcept;

  int connect(const io::socket_address& to) override;
  int shutdown(int how) override;
  int send(const msghdr& message) override;
  int receive(msghdr& message) override;
  int peek() noexcept override;
  bool is_readable() const noexcept override { return error_ != 0 || !queue_.empty(); }
  bool is_writable() const noexcept override { return true; }
  std::optional<address> peer() const noexcept override { return peer_; }
  int fit_for(const packet_header& arrived) const noexcept override;

 private:
  int take_error() noexcept override { return std::exchange(error_, 0); }

  std::optional<address> peer_;
  intrusive_list<packet> queue_;  ///< It owns them.
  std::size_t charged_ = 0;       ///< Against the receive buffer.
  int error_ = 0;
  bool sends_no_more_ = false;
};

}  // namespace ringlet::detail::inet
