#include "watchdog.hpp"

#include <ringlet/select.hpp>
#include <ringlet/sleep.hpp>

#include <algorithm>

namespace ringlet::net::http::detail {

task<bool> watchdog::run() {
  const delay shortest =
      std::min(shared_.options.idle_timeout.length(), shared_.options.send_timeout.length());
  for (;;) {
    const bool is_draining = shared_.is_draining.load();
    const clock::time_point now = clock::now();
    clock::rep seen = state_.load();
    const bool is_pausing = seen & pausing;
    if (seen <= now.time_since_epoch().count() || (is_draining && is_pausing)) {
      if (state_.compare_exchange_strong(seen, expired)) co_return is_pausing;
      continue;
    }

    // No deadline that is set from now on can come sooner than the shortest limit.
    const clock::time_point next_look{clock::duration(std::min(seen, deadline(now, shortest)))};
    if (is_draining) {
      co_await sleep_until(next_look);
    } else {
      static_cast<void>(co_await select(sleep_until(next_look), shared_.drain_began.wait()));
    }
  }
}

}  // namespace ringlet::net::http::detail
