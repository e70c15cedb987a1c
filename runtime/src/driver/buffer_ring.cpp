#include "driver/buffer_ring.hpp"

#include <sys/mman.h>

#include <bit>
#include <cerrno>

namespace ringlet::detail {

buffer_ring::buffer_ring(uring& ring, std::uint16_t group, std::uint32_t buffer_size,
                         std::uint32_t limit)
    : ring_(ring),
      group_(group),
      pool_(buffer_pool::create(buffer_size, limit)),
      slot_count_(std::min(std::bit_ceil(limit), largest_stock)),
      in_stock_(limit) {
  void* memory = mmap(nullptr, slot_count_ * sizeof(io_uring_buf), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_setup_error(errno, "receive buffers");
  slots_ = static_cast<io_uring_buf_ring*>(memory);

  io_uring_buf_reg registration{};
  registration.ring_addr = reinterpret_cast<std::uintptr_t>(memory);
  registration.ring_entries = slot_count_;
  registration.bgid = group;
  if (const int error = io_uring_register_buf_ring(&ring.raw(), &registration, 0); error < 0) {
    munmap(slots_, slot_count_ * sizeof(io_uring_buf));
    throw_setup_error(-error, "receive buffers");
  }
}

buffer_ring::~buffer_ring() {
  io_uring_unregister_buf_ring(&ring_.raw(), group_);
  munmap(slots_, slot_count_ * sizeof(io_uring_buf));
  for (std::uint16_t id = 0; stock_ > 0; ++id) {
    if (!in_stock_[id]) continue;
    pool_->give(pool_->by_id(id));
    --stock_;
  }
}

void buffer_ring::restock() noexcept {
  int added = 0;
  for (buffer* next = nullptr; stock_ < wanted_ && (next = pool_->take()); ++stock_) {
    in_stock_[next->id] = true;
    io_uring_buf_ring_add(slots_, next->storage(), next->capacity, next->id,
                          static_cast<int>(slot_count_ - 1), added++);
  }
  if (added) io_uring_buf_ring_advance(slots_, added);
}

buffer_ptr buffer_ring::claim(std::uint16_t id, std::uint32_t size) noexcept {
  --stock_;
  in_stock_[id] = false;
  buffer& filled = pool_->by_id(id);
  filled.begin = 0;
  filled.end = size;
  return buffer_ptr(&filled);
}

buffer_pool_metrics buffer_ring::metrics() const noexcept {
  buffer_pool_metrics counts = pool_->metrics();
  counts.in_use -= stock_;
  counts.with_kernel = stock_;
  return counts;
}

}  // namespace ringlet::detail
