#pragma once

#include <ringlet/detail/spin_lock.hpp>

#include "driver/uring.hpp"

#include <cstdint>

namespace ringlet::detail {

/// Wakes whoever waits on a ring, by posting a completion to it from a tiny ring of its own.
///
/// A poll on an eventfd would complete on the thread that had armed it. With a shared ring that may
/// be a worker whose task is in an uninterruptible system call.
class doorbell {
 public:
  /// Throws `std::system_error`.
  doorbell(uring& target, std::uint64_t user_data)
      : own_(8, 0, false), target_(target.raw().ring_fd), user_data_(user_data) {}

  /// Any thread may. The kernel posts the completion before the call returns.
  void ring() noexcept {
    lock_.lock();
    io_uring_sqe& entry = own_.next_entry();
    io_uring_prep_msg_ring(&entry, target_, 0, user_data_, 0);
    // It can fail only while the target's queue is full, and then nobody is sleeping on that.
    entry.flags |= IOSQE_CQE_SKIP_SUCCESS;
    lock_.unlock();
    // A kernel that is short of memory leaves the entry queued, and no later call need come.
    do {
      own_.flush(lock_, std::nullopt);
    } while (own_.has_unsubmitted());
  }

 private:
  spin_lock lock_;
  uring own_;
  int target_;
  std::uint64_t user_data_;
};

}  // namespace ringlet::detail
