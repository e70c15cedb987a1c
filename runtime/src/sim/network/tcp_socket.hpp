#pragma once

#include "sim/network/socket.hpp"

#include <list>
#include <memory>

namespace ringlet::detail::inet {

/// A listener, the handle of a connection, or neither yet.
class tcp_socket final : public socket {
 public:
  tcp_socket(node& home, int its_family) noexcept : socket(home, its_family, SOCK_STREAM) {}
  ~tcp_socket() override;

  /// Linux lets one more connection wait than the backlog says.
  bool has_room() const noexcept { return waiting_.size() <= backlog_; }
  void enqueue(std::shared_ptr<tcp_connection> established);

  int connect(const io::socket_address& to) override;
  int listen(int backlog) override;
  int accept(std::unique_ptr<socket>& accepted) override;
  int shutdown(int how) override;
  int send(const msghdr& message) override;
  int receive(msghdr& message) override;
  int peek() noexcept override;
  bool is_readable() const noexcept override;
  bool is_writable() const noexcept override;
  std::optional<address> peer() const noexcept override;
  bool is_listening() const noexcept override { return listening_; }
  int fit_for(const packet_header& arrived) const noexcept override {
    return listening_ ? socket::fit_for(arrived) : 0;
  }

 private:
  int take_error() noexcept override;
  void on_options_changed() noexcept override;
  int outcome_of_connecting();
  void stop_listening();

  std::shared_ptr<tcp_connection> connection_;
  bool connected_ = false;  ///< The caller has been told so.

  bool listening_ = false;
  std::size_t backlog_ = 0;
  std::list<std::shared_ptr<tcp_connection>> waiting_;
};

}  // namespace ringlet::detail::inet
