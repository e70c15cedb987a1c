#pragma once

#include <ringlet/detail/compiler.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

namespace ringlet::detail {

void* allocate_block(std::size_t size);
void free_block(void* block) noexcept;

/// One thread's freed coroutine frames, by size. A frame's size is a constant, so taking or giving
/// one compiles to a compare and a store. Only workers open their cache; on other threads it is at
/// once empty and full, and every call reaches the allocator.
class frame_cache {
 public:
  [[gnu::always_inline]] void* take(std::size_t size) {
    if (size > largest) return allocate_block(size);
    shelf& from = shelves_[shelf_for(size)];
    if (void* block = from.top[-1]) [[likely]] {
      --from.top;
      return block;
    }
    // With a local here, clang aligns the stack by a subtraction and not by a store.
    std::array<void*, 2> fresh;
    refill(size_on(shelf_for(size)), fresh[0]);
    return fresh[0];
  }

  [[gnu::always_inline]] void give(void* block, std::size_t size) noexcept {
    if (size <= largest) {
      shelf& to = shelves_[shelf_for(size)];
      if (to.top != to.end) [[likely]] {
        *to.top++ = block;
        return;
      }
    }
    free_block(block);
  }

  void open();
  void close() noexcept;

 private:
  // The sizes are mimalloc's, so that rounding up wastes nothing more: steps of 16 up to 128, then
  // four steps to each doubling.
  static constexpr std::size_t largest = 2048;
  static constexpr std::size_t shelf_count = 24;

  static constexpr std::size_t shelf_for(std::size_t size) noexcept {
    if (size <= 128) return (size - 1) / 16;
    const auto width = std::max<std::size_t>(std::bit_width(size - 1), 8);
    return (4 * (width - 7)) + ((size - 1) >> (width - 3));
  }
  static constexpr std::size_t size_on(std::size_t shelf) noexcept {
    return shelf < 8 ? 16 * (shelf + 1) : (5 + (shelf % 4)) << ((shelf / 4) + 3);
  }

  RINGLET_SLOW_PATH static void refill(std::size_t size, void*& fresh) {
    fresh = allocate_block(size);
  }

  static inline std::array<void*, 1> closed_floor{};

  /// A stack of blocks that stands on a null pointer.
  struct shelf {
    void** top = closed_floor.data() + 1;
    void** end = closed_floor.data() + 1;
  };

  std::array<shelf, shelf_count> shelves_{};
};

}  // namespace ringlet::detail
