#pragma once

#include <condition_variable>
#include <mutex>

namespace ringlet::detail {

/// Where a thread that is not a worker waits, once. It may destroy this as soon as it is back.
class blocked_thread {
 public:
  void wait() {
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
