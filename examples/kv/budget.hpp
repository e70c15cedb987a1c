#pragma once

#include <atomic>
#include <cstddef>

namespace kv {

/// A number of bytes that any threads draw on.
class budget {
 public:
  explicit budget(std::size_t limit) noexcept : left_(limit) {}

  [[nodiscard]] bool try_take(std::size_t count) noexcept {
    std::size_t left = left_.load(std::memory_order_relaxed);
    do {
      if (count > left) return false;
    } while (!left_.compare_exchange_weak(left, left - count, std::memory_order_relaxed));
    return true;
  }

  void give_back(std::size_t count) noexcept { left_.fetch_add(count, std::memory_order_relaxed); }

 private:
  std::atomic<std::size_t> left_;
};

}  // namespace kv
