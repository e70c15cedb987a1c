#pragma once

#include <ringlet/detail/buffer.hpp>
#include <ringlet/detail/immovable.hpp>
#include <ringlet/detail/spin_lock.hpp>
#include <ringlet/metrics.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace ringlet::detail {

/// Receive buffers of one size, made as they are needed, up to a limit. The driver takes them,
/// under its own lock; any thread gives them back. Users may hold some after the driver is gone, so
/// the pool lives until the last one is home.
class buffer_pool : immovable {
 public:
  struct retirer {
    void operator()(buffer_pool* pool) const noexcept { pool->retire(); }
  };
  using handle = std::unique_ptr<buffer_pool, retirer>;

  static handle create(std::uint32_t buffer_size, std::uint32_t limit);

  /// The one that came back last, which is the likeliest to be in the cache. Null if all are out.
  buffer* take() noexcept;
  void give(buffer& spent) noexcept;

  // For the driver.
  buffer& by_id(std::uint16_t id) const noexcept { return *made_[id]; }
  void count_shortage() noexcept { ++shortages_; }
  buffer_pool_metrics metrics() const noexcept;

 private:
  buffer_pool(std::uint32_t buffer_size, std::uint32_t limit)
      : buffer_size_(buffer_size), limit_(limit) {}
  ~buffer_pool();

  void retire() noexcept;

  // The driver's own.
  std::uint32_t buffer_size_;
  std::uint32_t limit_;
  std::vector<buffer*> made_;
  buffer* at_hand_ = nullptr;
  std::size_t at_hand_count_ = 0;
  std::uint64_t shortages_ = 0;

  mutable spin_lock lock_;
  buffer* returned_ = nullptr;
  std::size_t returned_count_ = 0;
  bool retired_ = false;
};

}  // namespace ringlet::detail
