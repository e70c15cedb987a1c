#pragma once

#include <ringlet/detail/compiler.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace ringlet::detail {

class buffer_pool;

/// The header of a receive buffer, whose bytes follow it. They start on a cache line, which makes
/// the kernel's copies faster.
struct alignas(64) buffer {
  std::byte* storage() noexcept { return reinterpret_cast<std::byte*>(this + 1); }
  std::span<std::byte> unread() noexcept { return {storage() + begin, end - begin}; }
  std::span<std::byte> room() noexcept { return {storage() + end, capacity - end}; }

  buffer* next = nullptr;
  buffer_pool* pool = nullptr;  ///< Null for a private buffer.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t capacity = 0;
  std::uint16_t id = 0;  ///< Its number in the pool.
};

/// Returns a buffer to its pool, or frees it. Any thread may, also after the runtime is gone.
struct buffer_releaser {
  void operator()(buffer* spent) const noexcept;
};

using buffer_ptr = std::unique_ptr<buffer, buffer_releaser>;

buffer_ptr make_private_buffer(std::uint32_t capacity);

}  // namespace ringlet::detail
