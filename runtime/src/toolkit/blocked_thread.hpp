#pragma once

#include <ringlet/detail/misuse.hpp>
#include <ringlet/sim/active.hpp>

#include <condition_variable>
#include <mutex>

namespace ringlet::detail {

/// Where a thread that is not a worker waits, once. It may destroy this as soon as it is back.
class blocked_thread {
 public:
  void wait() {
    if (sim::is_active())
      misuse("get() would block the only thread of a simulation: use world::wait_for or block_on");
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [this] { return released_; });
  }

  void release() noexcept {
    const std::scoped_lock guard(mutex_);  // Keeps this object alive through the notification.
    released_ = true;
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool released_ = false;
};

}  // namespace ringlet::detail
