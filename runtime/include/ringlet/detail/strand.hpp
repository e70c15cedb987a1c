#pragma once

#include <ringlet/detail/spin_lock.hpp>

#include <atomic>

namespace ringlet::detail {

/// What a worker's queue holds.
class job {
 public:
  virtual void run() noexcept = 0;

  job* next_job = nullptr;

 protected:
  ~job() = default;
};

/// What a suspended task waits in.
class waiter : public job {
 public:
  /// Asks for the wait to end soon. Any thread may call it, at most once, with the strand locked;
  /// the wait may be ending already.
  virtual void interrupt() noexcept = 0;

 protected:
  ~waiter() = default;
};

/// The cancellation state of a chain of tasks that await one another directly, and that therefore
/// waits for one thing at a time. Each child of a combinator, and each spawned task, begins one.
///
/// A strand does not know its parent. Cancellation travels down instead: a combinator that has to
/// suspend becomes the waiter of its parent's strand, and passes an interruption on to its
/// children. One that finishes without suspending is never linked to anything.
///
/// A waiter unregisters under the lock before its task goes on, so holding the lock keeps it alive.
class strand {
 public:
  bool is_cancelled() const noexcept { return cancelled_.load(std::memory_order_relaxed); }

  /// Any thread may call it, any number of times.
  void cancel() noexcept {
    const spin_guard guard(lock);
    if (is_cancelled()) return;
    cancelled_.store(true, std::memory_order_relaxed);
    if (waiting_in) waiting_in->interrupt();
  }

  waiter* waiting_in = nullptr;  ///< Guarded by `lock`.
  spin_lock lock;

  /// For the strand's owner: its task threw or was cancelled.
  bool ended_without_value = false;

 private:
  std::atomic<bool> cancelled_{false};
};

}  // namespace ringlet::detail
