#pragma once

#include <thread>

namespace ringlet::detail {

/// One step of a busy wait.
inline void relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Waits for a lock. A holder that is running lets go soon; one that is not needs the core.
class backoff {
 public:
  void pause() noexcept {
    if (patience_ > 0) {
      --patience_;
      relax();
    } else {
      std::this_thread::yield();
    }
  }

 private:
  int patience_ = 100;
};

}  // namespace ringlet::detail
