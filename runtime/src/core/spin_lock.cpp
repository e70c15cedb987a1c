#include <ringlet/detail/spin_lock.hpp>

#include <thread>

namespace ringlet::detail {

void spin_lock::lock_contended() noexcept {
  // A holder that is running lets go within this many rounds. One that is not needs the core.
  constexpr int patience = 100;
  int rounds = 0;
  while (held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire)) {
    if (rounds < patience) {
      ++rounds;
      relax();
    } else {
      std::this_thread::yield();
    }
  }
}

}  // namespace ringlet::detail
