#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ringlet::detail {

/// A stretch of memory, which need not be valid.
class memory_hint {
 public:
  memory_hint() = default;
  /// Less than 4 KiB in all.
  static memory_hint around(const void* at, std::size_t before, std::size_t after) noexcept {
    return {reinterpret_cast<std::uintptr_t>(at) - before, before + after};
  }
  static memory_hint at(const void* first, std::size_t size) noexcept {
    return around(first, 0, size);
  }
  static memory_hint of(const auto& object) noexcept { return at(&object, sizeof object); }

  /// Asks the processor for it, and does not wait.
  void fetch() const noexcept {
    constexpr std::uintptr_t line = 64;
    const std::uintptr_t first = first_;
    for (std::uintptr_t next = first & ~(line - 1); next < first + size_; next += line)
      __builtin_prefetch(reinterpret_cast<const void*>(next));  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  memory_hint(std::uintptr_t first, std::size_t size) noexcept : first_(first), size_(size) {}

  std::uint64_t first_ : 52 = 0;
  std::uint64_t size_ : 12 = 0;
};

/// Where the memory lies that a host touches to handle a packet. Among thousands of hosts none of
/// it is in the cache, and each piece is found through the one before: asking for all at once
/// spares waiting for each in turn. It is only a hint, which may be stale and has no effect on a
/// run.
class footprint {
 public:
  /// In the order in which they are needed.
  enum class part : std::uint8_t {
    port,
    sockets_on_port,
    socket,
    slot,
    table,
    process,
    machine,
    scheduler,
    worker_list,
    worker,
    reactor,
    driver,
    deliveries,
    spare_deliveries,
    waiter,
    strand,
    slot_list,
    arrivals,
    count,
  };

  memory_hint& operator[](part which) noexcept { return parts_[static_cast<std::size_t>(which)]; }

  void fetch() const noexcept {
    for (const memory_hint& each : parts_) each.fetch();
  }

 private:
  std::array<memory_hint, static_cast<std::size_t>(part::count)> parts_{};
};

}  // namespace ringlet::detail
