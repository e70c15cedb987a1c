#pragma once

#include <sys/types.h>

namespace loadgen {

/// A process's resource use so far, over all its threads.
struct process_usage {
  double cpu_ns = 0;
  double user_ticks = 0;
  double system_ticks = 0;
  double rss_bytes = 0;

  /// All zero for pid 0.
  static process_usage of(pid_t pid);
};

}  // namespace loadgen
