#include <ringlet/detail/frame_cache.hpp>

#include <algorithm>
#include <new>

#if RINGLET_MIMALLOC
#include <mimalloc.h>
#endif

namespace ringlet::detail {
namespace {

/// A frame that is reused at once would hide a use after its end from the sanitizers.
constexpr bool caching = !RINGLET_SANITIZED;

constexpr std::size_t bytes_per_shelf = std::size_t{64} * 1024;

std::size_t shelf_capacity(std::size_t block_size) {
  return std::min<std::size_t>(256, bytes_per_shelf / block_size);
}

}  // namespace

#if RINGLET_MIMALLOC
void* allocate_block(std::size_t size) {
  void* block = mi_malloc(size);
  if (!block) throw std::bad_alloc();
  return block;
}
void free_block(void* block) noexcept { mi_free(block); }
#else
void* allocate_block(std::size_t size) { return ::operator new(size); }
void free_block(void* block) noexcept { ::operator delete(block); }
#endif

void frame_cache::open() {
  static_assert(shelf_for(largest) == shelf_count - 1 && size_on(shelf_count - 1) == largest);
  static_assert(size_on(shelf_for(128)) == 128 && size_on(shelf_for(129)) == 160);
  if (!caching) return;
  for (std::size_t i = 0; i < shelf_count; ++i) {
    const std::size_t capacity = shelf_capacity(size_on(i));
    void** floor = new void*[capacity + 1];
    *floor = nullptr;
    shelves_[i] = {.top = floor + 1, .end = floor + 1 + capacity};
  }
}

void frame_cache::close() noexcept {
  if (!caching) return;
  for (shelf& each : shelves_) {
    while (void* block = *--each.top) free_block(block);
    delete[] each.top;
    each = {};
  }
}

}  // namespace ringlet::detail
