#pragma once

#include <ringlet/detail/compiler.hpp>

#include <atomic>

namespace ringlet::detail {

/// A one-byte lock for sections that run no user code. Unlocking is a plain store, and the last
/// access to the lock, so whoever takes it next may free it.
class spin_lock {
 public:
  void lock() noexcept {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      lock_contended();
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  void lock_contended() noexcept;

  std::atomic<bool> held_{false};
};

/// `std::lock_guard` without the compile time of <mutex>.
class [[nodiscard]] spin_guard {
 public:
  explicit spin_guard(spin_lock& lock) noexcept : lock_(lock) { lock_.lock(); }
  spin_guard(const spin_guard&) = delete;
  spin_guard& operator=(const spin_guard&) = delete;
  ~spin_guard() { lock_.unlock(); }

 private:
  spin_lock& lock_;
};

}  // namespace ringlet::detail
