#pragma once

#include <ringlet/net/stream_socket.hpp>
#include <ringlet/task.hpp>

#include <sys/types.h>

#include <string>
#include <utility>

namespace ringlet::net {

/// Who a process was when it connected, listened or made the pair. The kernel vouches for it.
struct credentials {
  pid_t process;  ///< Zero if it is outside this process's PID namespace.
  uid_t user;     ///< The effective one, as is the group.
  gid_t group;
};

/// A connection to a process on this machine.
class unix_stream : public stream_socket {
 public:
  using stream_socket::stream_socket;

  /// Connects to a path, or to `@name`. While the listener's backlog is full it waits, without a
  /// limit of its own. Cancelling it abandons the attempt.
  static task<result<unix_stream>> connect(std::string address);

  /// Two streams that are connected to each other. It works outside a task too.
  static result<std::pair<unix_stream, unix_stream>> pair();

  result<credentials> peer_credentials() const noexcept;
};

}  // namespace ringlet::net
