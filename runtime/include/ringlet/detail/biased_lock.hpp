#pragma once

#include <ringlet/detail/immovable.hpp>
#include <ringlet/detail/thread_state.hpp>

#include <atomic>
#include <cstdint>

namespace ringlet::detail {

/// A spin lock that costs no atomic operation while one worker keeps taking it, as happens to a
/// worker's queue, or to a channel between tasks that share a worker.
///
/// Every worker has a mark. After a long run of its own, a worker becomes the lock's owner, and
/// locks by writing the lock's address to its mark and then reading `owner_`. Any other
/// thread takes `taken_`, clears `owner_`, runs a barrier on every thread of the process, and waits
/// for the mark to change. So either it sees the mark, or the owner sees that it is one no longer.
///
/// Unlocking is the last access to the lock, so whoever takes it next may free it.
class biased_lock : immovable {
 public:
  class [[nodiscard]] ticket {
   public:
    explicit ticket(lock_mark& held) noexcept : held_(&held) {}
    void unlock() const noexcept { held_->store(nullptr, std::memory_order_release); }

   private:
    lock_mark* held_;
  };

  [[gnu::always_inline]] ticket lock() noexcept {
    lock_mark* mark = this_thread.mark;
    // A mark names one lock at a time; an inner one is taken the slow way.
    if (mark && !mark->load(std::memory_order_relaxed)) [[likely]] {
      mark->store(this, std::memory_order_release);         // Keeps earlier sections published.
      std::atomic_signal_fence(std::memory_order_seq_cst);  // The other's barrier does the rest.
      if (owner_.load(std::memory_order_acquire) == mark) [[likely]]
        return ticket(*mark);
      ticket(*mark).unlock();
    }
    return lock_shared();
  }

  /// Between these two calls the calling thread has a mark, and may become an owner. The process
  /// barrier must be enabled.
  static void admit_this_thread();
  static void dismiss_this_thread() noexcept;

 private:
  ticket lock_shared() noexcept;

  std::atomic<lock_mark*> owner_{nullptr};  ///< Changes only under `taken_`, like the others.
  lock_mark taken_{nullptr};
  lock_mark* last_taker_ = nullptr;
  std::uint32_t run_length_ = 0;
};

class [[nodiscard]] biased_guard : immovable {
 public:
  [[gnu::always_inline]] explicit biased_guard(biased_lock& lock) noexcept : held_(lock.lock()) {}
  ~biased_guard() { held_.unlock(); }

 private:
  biased_lock::ticket held_;
};

}  // namespace ringlet::detail
