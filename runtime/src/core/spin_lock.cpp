#include <ringlet/detail/spin_lock.hpp>

#include "core/backoff.hpp"

namespace ringlet::detail {

void spin_lock::lock_contended() noexcept {
  backoff wait;
  while (held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire))
    wait.pause();
}

}  // namespace ringlet::detail
