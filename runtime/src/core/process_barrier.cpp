#include "core/process_barrier.hpp"

#include <ringlet/detail/misuse.hpp>

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

namespace ringlet::detail {

bool enable_process_barrier() noexcept {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void process_barrier() noexcept {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
    misuse("membarrier was forbidden while in use: set up the sandbox before the runtime starts");
}

bool reserve_process_barrier() noexcept {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds gap(25);
  static std::atomic<clock::time_point> next_allowed;
  const clock::time_point now = clock::now();
  clock::time_point allowed = next_allowed.load(std::memory_order_relaxed);
  return now >= allowed && next_allowed.compare_exchange_strong(allowed, now + gap);
}

}  // namespace ringlet::detail
