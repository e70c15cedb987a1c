#include <ringlet/detail/strand.hpp>
#include <ringlet/detail/thread_state.hpp>

#include "core/backoff.hpp"

namespace ringlet::detail {

void strand::cancel() noexcept {
  this_thread.forks.end_allowance();  // The caller may be cancelling itself.
  guard held(*this);
  if (held.is_cancelled()) return;
  held.word_ |= cancelled;
  if (waiter* waiting_in = held.waiting_in()) waiting_in->interrupt();
}

std::uintptr_t strand::lock_contended() noexcept {
  for (backoff wait;; wait.pause()) {
    std::uintptr_t word = word_.load(std::memory_order_relaxed);
    if (!(word & locked) &&
        word_.compare_exchange_weak(word, word | locked, std::memory_order_acquire))
      return word;
  }
}

}  // namespace ringlet::detail
