#pragma once

#include <ringlet/detail/immovable.hpp>
#include <ringlet/detail/job.hpp>

#include <atomic>
#include <cstdint>

namespace ringlet::detail {

/// What a suspended task waits in.
class waiter : public job {
 public:
  /// Asks for the wait to end soon. Any thread may call it, at most once, with the strand locked;
  /// the wait may be ending already.
  virtual void interrupt() noexcept = 0;

  /// Its simulated process was killed: like `interrupt`, for a wait that outlasts that.
  virtual void on_killed() noexcept {}
  /// For a dump, with the strand locked.
  virtual void describe(wait_report& report) = 0;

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
  /// Holds the lock, and writes the changes back when it lets go.
  class guard : immovable {
   public:
    explicit guard(strand& locked) noexcept : strand_(locked), word_(locked.lock()) {}
    ~guard() { strand_.word_.store(word_, std::memory_order_release); }

    bool is_cancelled() const noexcept { return word_ & cancelled; }

    waiter* waiting_in() const noexcept {
      return reinterpret_cast<waiter*>(word_ & ~flags);  // NOLINT(performance-no-int-to-ptr)
    }

    /// Null when the wait is over.
    void set_waiter(waiter* waiting_in) noexcept {
      word_ = (word_ & flags) | reinterpret_cast<std::uintptr_t>(waiting_in);
    }

   private:
    friend strand;
    strand& strand_;
    std::uintptr_t word_;
  };

  bool is_cancelled() const noexcept { return word_.load(std::memory_order_relaxed) & cancelled; }

  /// Any thread may call it, any number of times.
  void cancel() noexcept;

  /// For the strand's owner, to remember that its task threw or was cancelled.
  void mark_valueless() noexcept {
    guard held(*this);
    held.word_ |= valueless;
  }
  bool is_valueless() const noexcept { return word_.load(std::memory_order_relaxed) & valueless; }

 private:
  // These share a word with the waiter's address, because every fork initialises one.
  static constexpr std::uintptr_t locked = 1;
  static constexpr std::uintptr_t cancelled = 2;
  static constexpr std::uintptr_t valueless = 4;
  static constexpr std::uintptr_t flags = 7;

  /// Returns the word as it was.
  std::uintptr_t lock() noexcept {
    std::uintptr_t word = word_.load(std::memory_order_relaxed) & ~locked;
    if (word_.compare_exchange_weak(word, word | locked, std::memory_order_acquire)) [[likely]]
      return word;
    return lock_contended();
  }
  std::uintptr_t lock_contended() noexcept;

  std::atomic<std::uintptr_t> word_{0};
};

}  // namespace ringlet::detail
