#pragma once

#include "driver/buffer_pool.hpp"
#include "driver/uring.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ringlet::detail {

/// Keeps the kernel supplied with buffers from a pool. The kernel uses them in rotation, so every
/// one that it holds gets touched: the stock starts small, and grows only when it runs out.
///
/// It must be destroyed before its ring, with no receive in flight. The driver's lock guards it.
class buffer_ring : immovable {
 public:
  buffer_ring(uring& ring, std::uint16_t group, std::uint32_t buffer_size, std::uint32_t limit);
  ~buffer_ring();

  std::uint16_t group() const noexcept { return group_; }

  /// A receive is about to start.
  void expect_receive() noexcept {
    if (wanted_ == 0) [[unlikely]]
      want(first_stock);
  }

  /// A receive found the stock empty.
  void ran_out() noexcept {
    pool_->count_shortage();
    want(wanted_ + 2);
  }

  void restock() noexcept;

  /// Takes over the buffer into which the kernel put `size` bytes.
  buffer_ptr claim(std::uint16_t id, std::uint32_t size) noexcept;

  buffer_pool_metrics metrics() const noexcept;

 private:
  static constexpr std::uint32_t first_stock = 16;

  /// The slots are locked memory from the start, and more gain nothing at 10,000 connections.
  static constexpr std::uint32_t largest_stock = 4096;

  void want(std::uint32_t count) noexcept { wanted_ = std::min(count, slot_count_); }

  uring& ring_;
  std::uint16_t group_;
  buffer_pool::handle pool_;
  std::uint32_t slot_count_;
  io_uring_buf_ring* slots_;
  std::vector<bool> in_stock_;  ///< By id.
  std::uint32_t stock_ = 0;
  std::uint32_t wanted_ = 0;
};

}  // namespace ringlet::detail
