#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/event.hpp>
#include <ringlet/net/tcp_listener.hpp>
#include <ringlet/net/unix_listener.hpp>
#include <ringlet/task.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

namespace ringlet::net {

struct serve_options {
  /// At the limit, new connections wait in the listener's backlog.
  std::size_t max_connections = 1'000'000;

  /// How long open connections get to finish once `serve` is cancelled.
  delay drain = std::chrono::seconds(5);
};

using connection_handler = std::function<task<>(tcp_stream)>;

namespace serving {

template <class Stream>
using handler = std::function<task<>(Stream, const event& draining)>;

template <class Result, class First, class... Rest>
std::is_reference<First> first_is_reference(const std::function<Result(First, Rest...)>&);

/// It would compile, but its task starts only when the stream that it refers to is gone.
template <class Function>
concept borrows_stream = requires(Function function) {
  { first_is_reference(std::function(function)) } -> std::derived_from<std::true_type>;
};

template <class Stream, class Function>
handler<Stream> as_handler(Function function) {
  static_assert(!borrows_stream<Function>, "serve's handler must take the stream by value");
  if constexpr (std::is_invocable_r_v<task<>, Function&, Stream, const event&>) {
    return function;
  } else if constexpr (std::is_invocable_r_v<task<>, Function&, Stream>) {
    return [function = std::move(function)](Stream peer, const event& /*draining*/) mutable {
      return function(std::move(peer));
    };
  } else {
    static_assert(borrows_stream<Function>,
                  "serve's handler must be like task<>(stream) or task<>(stream, const event&)");
    return {};
  }
}

task<> run(tcp_listener listener, handler<tcp_stream> answer, serve_options options);
task<> run(unix_listener listener, handler<unix_stream> answer, serve_options options);

}  // namespace serving

/// Accepts connections, and runs `handler(stream)` for each as a task of its own. The handler is
/// kept, with its captures, until the last connection has ended. Its exception is reported, and
/// ends only its connection. Running out of descriptors or memory is reported once, and accepting
/// resumes when there is room.
///
/// Cancelling it closes the listener at once, gives the handlers their time to drain, cancels those
/// that are left, and unwinds when they have stopped. A handler that wants to end sooner, as one
/// with an idle client should, takes a second parameter: a `const event&` that is set when the
/// drain begins.
///
/// Unless it is cancelled, it ends only by throwing `std::system_error` for a listener that has
/// failed for good.
template <class Handler>
task<> serve(tcp_listener listener, Handler handler, serve_options options = {}) {
  return serving::run(std::move(listener), serving::as_handler<tcp_stream>(std::move(handler)),
                      options);
}

template <class Handler>
task<> serve(unix_listener listener, Handler handler, serve_options options = {}) {
  return serving::run(std::move(listener), serving::as_handler<unix_stream>(std::move(handler)),
                      options);
}

}  // namespace ringlet::net
