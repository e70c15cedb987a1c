#pragma once

#include "driver/host.hpp"
#include "sim/network/network.hpp"

#include <memory>

namespace ringlet::detail {

namespace inet {
class descriptor_table;
}  // namespace inet

/// The sockets of one process on a node. A node may have several.
class socket_layer : public host {
 public:
  socket_layer(network& net, node_id node);
  socket_layer(const socket_layer&) = delete;
  socket_layer& operator=(const socket_layer&) = delete;

  /// Closes what is open, without a call of `on_news`.
  virtual ~socket_layer();

  /// The process is dead, and its kernel closes each socket as Linux does at exit. From then on
  /// `close` does nothing, and every other call and request, waiting or new, fails with `EBADF`.
  void kill() noexcept;

  /// Call it once. The driver's `wait` returns at once.
  std::unique_ptr<driver> make_driver(const driver_options& options) override;

  int open(int family, int type) noexcept override;
  void close(int socket) noexcept override;
  int bind(int socket, const io::socket_address& local) noexcept override;
  int listen(int socket, int backlog) noexcept override;
  int accept(int socket) noexcept override;
  int connect(int socket, const io::socket_address& to) noexcept override;
  int receive(int socket, io::mutable_bytes into) noexcept override;
  int poll(int descriptor, short events) noexcept override;
  int peek(int socket) noexcept override;
  int watch_output(int descriptor) noexcept override;
  int read(int descriptor, io::mutable_bytes into) noexcept override;
  int write(int descriptor, io::bytes data) noexcept override;
  int receive_messages(int socket, std::span<mmsghdr> messages) noexcept override;
  int send_messages(int socket, std::span<mmsghdr> messages) noexcept override;
  int send_file(int socket, int file, std::uint64_t offset, std::size_t count) noexcept override;
  int shutdown(int socket, int how) noexcept override;
  int local_address(int socket, io::socket_address& found) noexcept override;
  int peer_address(int socket, io::socket_address& found) noexcept override;
  int set_option(int socket, int level, int name, io::bytes value) noexcept override;
  int get_option(int socket, int level, int name, io::mutable_bytes value) noexcept override;

 protected:
  /// The driver has something to `collect`, or was woken. This is called from events and from
  /// socket calls, so it must only take note.
  virtual void on_news() noexcept = 0;

 private:
  template <class Call>
  int with(int descriptor, Call call) noexcept;

  inet::node& home_;
  std::unique_ptr<inet::descriptor_table> table_;
  bool dead_ = false;
};

}  // namespace ringlet::detail
