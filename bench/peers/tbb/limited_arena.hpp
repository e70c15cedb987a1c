#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstddef>

namespace bench {

/// Runs work on exactly this many threads, of which the caller is one.
class limited_arena {
 public:
  explicit limited_arena(int threads)
      : limit_(tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(threads)),
        arena_(threads) {}

  auto execute(const auto& work) { return arena_.execute(work); }

 private:
  tbb::global_control limit_;
  tbb::task_arena arena_;
};

}  // namespace bench
