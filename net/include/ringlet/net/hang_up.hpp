#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/net/stream.hpp>
#include <ringlet/task.hpp>
#include <ringlet/timeout.hpp>

#include <chrono>

namespace ringlet::net {

/// Closing a connection whose peer is still sending resets it, and the peer may then never read the
/// last reply. Await this first: it half-closes, and discards what arrives until the peer has
/// closed too, the connection fails or `limit` has passed. Cancelling it unwinds the task at once.
template <stream Stream>
task<> hang_up(Stream& peer, delay limit = std::chrono::seconds(1)) {
  static_cast<void>(co_await timeout(limit, [&peer]() -> task<> {
    if (!co_await peer.shutdown_send()) co_return;
    for (;;) {
      const result<io::chunk> unwanted = co_await peer.receive();
      if (!unwanted || unwanted->empty()) co_return;
    }
  }));
}

}  // namespace ringlet::net
