#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/net/tcp_listener.hpp>
#include <ringlet/net/unix_listener.hpp>
#include <ringlet/task.hpp>

#include <chrono>
#include <cstddef>
#include <functional>

namespace ringlet::net {

struct serve_options {
  /// At the limit, new connections wait in the listener's backlog.
  std::size_t max_connections = 1'000'000;

  /// How long open connections get to finish once `serve` is cancelled.
  delay drain = std::chrono::seconds(5);
};

/// It is kept, with its captures, until the last connection has ended.
using connection_handler = std::function<task<>(tcp_stream)>;
using unix_connection_handler = std::function<task<>(unix_stream)>;

/// Accepts connections, and runs `handler` for each as a task of its own. A handler's exception is
/// reported, and ends only its connection. Running out of descriptors or memory is reported once,
/// and accepting resumes when there is room.
///
/// Cancelling it closes the listener at once, gives the handlers their time to drain, cancels those
/// that are left, and unwinds when they have stopped. Otherwise it ends only by throwing
/// `std::system_error` for a listener that has failed for good.
task<> serve(tcp_listener listener, connection_handler handler, serve_options options = {});
task<> serve(unix_listener listener, unix_connection_handler handler, serve_options options = {});

}  // namespace ringlet::net
