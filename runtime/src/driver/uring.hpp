#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/immovable.hpp>
#include <ringlet/detail/spin_lock.hpp>

#include <liburing.h>

#include <atomic>
#include <deque>
#include <optional>

namespace ringlet::detail {

/// One io_uring instance that several threads use. liburing's own submit and wait functions change
/// the ring's bookkeeping during the system call; here the two are apart, so that the caller's lock
/// is never held in the kernel.
class uring : immovable {
 public:
  /// Throws `std::system_error`.
  uring(unsigned entries, unsigned setup_flags, bool optional_features);
  ~uring();

  io_uring& raw() noexcept { return ring_; }

  /// An entry to fill in, under the caller's lock. When the queue is full it is one that waits its
  /// turn in user space.
  io_uring_sqe& next_entry() noexcept;

  /// Submits every entry, runs deferred completion work, and waits for a completion if there is a
  /// limit. It takes the caller's lock when it needs it.
  void flush(spin_lock& lock, std::optional<clock::duration> limit) noexcept;

  bool has_unsubmitted() const noexcept { return queued_.load(relaxed) != read(ring_.sq.khead); }
  bool has_completions() const noexcept { return read(ring_.cq.ktail) != read(ring_.cq.khead); }
  bool has_deferred_work() const noexcept { return read(ring_.sq.kflags) & IORING_SQ_TASKRUN; }
  bool has_overflowed() const noexcept { return read(ring_.sq.kflags) & IORING_SQ_CQ_OVERFLOW; }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  static unsigned read(const unsigned* shared) noexcept {
    return __atomic_load_n(shared, __ATOMIC_RELAXED);
  }

  io_uring_sqe* free_slot() noexcept;

  /// Shows the kernel the entries that fit, and returns how many it has yet to take.
  unsigned publish() noexcept;
  void enter(unsigned entries, std::optional<clock::duration> limit) noexcept;

  io_uring ring_{};
  unsigned wait_flags_ = 0;
  std::deque<io_uring_sqe> backlog_;
  std::atomic<unsigned> queued_{0};  ///< Entries ever handed out, which the queue's head follows.
};

/// Explains why the kernel refused `what`.
[[noreturn]] void throw_setup_error(int error, const char* what);

}  // namespace ringlet::detail
