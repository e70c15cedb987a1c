#include "core/process_barrier.hpp"

#include <ringlet/detail/misuse.hpp>

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ringlet::detail {

bool enable_process_barrier() noexcept {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void process_barrier() noexcept {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
    misuse("membarrier was forbidden while in use: set up the sandbox before the runtime starts");
}

}  // namespace ringlet::detail
