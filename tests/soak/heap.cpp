#include "heap.hpp"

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

std::atomic<std::ptrdiff_t> in_use = 0;

void count(std::size_t size, int sign) {
  // Each thread keeps up to 256 of HTTP's output buffers, and takes many minutes to collect them.
  constexpr std::size_t output_buffer = 8 << 10;
  if (size / 16 == output_buffer / 16) return;
  in_use.fetch_add(sign * static_cast<std::ptrdiff_t>(size), std::memory_order_relaxed);
}

}  // namespace

std::size_t soak::heap_in_use() { return in_use; }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
// g++ has the sanitizers' functions, but not their header.
extern "C" {
[[gnu::weak]] void __sanitizer_print_memory_profile(std::size_t percent, std::size_t places);
std::size_t __sanitizer_get_allocated_size(const volatile void* block);
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void*, std::size_t),
                                              void (*freed)(const volatile void*));
}

void soak::describe_heap() {
  if (__sanitizer_print_memory_profile) __sanitizer_print_memory_profile(100, 24);
}

#if SOAK_SANITIZED

void soak::count_heap() {
  __sanitizer_install_malloc_and_free_hooks(
      [](const volatile void* block, std::size_t) {
        count(__sanitizer_get_allocated_size(block), 1);
      },
      [](const volatile void* block) { count(__sanitizer_get_allocated_size(block), -1); });
}

#else

namespace {

void* counted(void* block) {
  count(malloc_usable_size(block), 1);
  return block;
}

void* uncounted(void* block) {
  count(malloc_usable_size(block), -1);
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
  count(mi_usable_size(block), 1);
  return block;
}

void __wrap_mi_free(void* block) {
  count(mi_usable_size(block), -1);
  __real_mi_free(block);
}
}
#endif

void soak::count_heap() {
  const bool is_in_time = CRYPTO_set_mem_functions(
      [](std::size_t size, const char*, int) { return counted(std::malloc(size)); },
      [](void* block, std::size_t size, const char*, int) {
        return counted(std::realloc(uncounted(block), size));
      },
      [](void* block, const char*, int) { std::free(uncounted(block)); });
  if (!is_in_time) throw std::logic_error("OpenSSL has allocated already");
}

#endif
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
