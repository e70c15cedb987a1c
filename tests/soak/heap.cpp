#include "heap.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" [[gnu::weak]] void __sanitizer_print_memory_profile(std::size_t percent,
                                                               std::size_t places);

void soak::describe_heap() {
  if (__sanitizer_print_memory_profile) __sanitizer_print_memory_profile(100, 24);
}

#if SOAK_SANITIZED

// g++ has the function, but not its header.
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();

void soak::count_openssl_heap() {}
std::size_t soak::heap_in_use() { return __sanitizer_get_current_allocated_bytes(); }

#else

#include <malloc.h>
#include <openssl/crypto.h>
#if SOAK_MIMALLOC
#include <mimalloc.h>
#endif

#include <atomic>
#include <cstdlib>
#include <new>
#include <stdexcept>

namespace {

std::atomic<std::size_t> in_use = 0;

void* counted(void* block) {
  in_use.fetch_add(malloc_usable_size(block), std::memory_order_relaxed);
  return block;
}

void* uncounted(void* block) {
  in_use.fetch_sub(malloc_usable_size(block), std::memory_order_relaxed);
  return block;
}

}  // namespace

void* operator new(std::size_t size) {
  if (void* block = std::malloc(size)) return counted(block);
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(uncounted(block)); }
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

// mimalloc has its own of these, which would not call those above.
void* operator new[](std::size_t size) { return operator new(size); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, std::size_t) noexcept { operator delete(block); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return counted(std::malloc(size));
}

#if SOAK_MIMALLOC
// The linker sends the runtime's calls here.
extern "C" {
void* __real_mi_malloc(std::size_t size);
void __real_mi_free(void* block);

void* __wrap_mi_malloc(std::size_t size) {
  void* block = __real_mi_malloc(size);
  in_use.fetch_add(mi_usable_size(block), std::memory_order_relaxed);
  return block;
}

void __wrap_mi_free(void* block) {
  in_use.fetch_sub(mi_usable_size(block), std::memory_order_relaxed);
  __real_mi_free(block);
}
}
#endif

void soak::count_openssl_heap() {
  const bool is_in_time = CRYPTO_set_mem_functions(
      [](std::size_t size, const char*, int) { return counted(std::malloc(size)); },
      [](void* block, std::size_t size, const char*, int) {
        return counted(std::realloc(uncounted(block), size));
      },
      [](void* block, const char*, int) { std::free(uncounted(block)); });
  if (!is_in_time) throw std::logic_error("OpenSSL has allocated already");
}

std::size_t soak::heap_in_use() { return in_use; }

#endif
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
