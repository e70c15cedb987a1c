#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

namespace kv {

/// A time in milliseconds on the runtime's clock.
using instant = std::int64_t;
inline constexpr instant never = INT64_MAX;

/// A key and its value, which follow it in the same allocation: reading one takes one cache miss.
class entry {
 public:
  struct deleter {
    void operator()(entry* unwanted) const noexcept { operator delete(unwanted); }
  };
  using owner = std::unique_ptr<entry, deleter>;

  static owner make(std::string_view key, std::string_view value) {
    void* const memory = operator new(sizeof(entry) + key.size() + value.size());
    return owner(new (memory) entry(key, value));
  }

  std::string_view key() const noexcept { return {bytes(), key_size_}; }
  std::string_view value() const noexcept { return {bytes() + key_size_, value_size_}; }

  /// `value` must be as long as the present one.
  void overwrite(std::string_view value) noexcept { std::ranges::copy(value, bytes() + key_size_); }

  instant deadline = never;

 private:
  entry(std::string_view key, std::string_view value) noexcept
      : key_size_(static_cast<std::uint32_t>(key.size())),
        value_size_(static_cast<std::uint32_t>(value.size())) {
    std::ranges::copy(key, bytes());
    overwrite(value);
  }

  char* bytes() noexcept { return reinterpret_cast<char*>(this + 1); }
  const char* bytes() const noexcept { return reinterpret_cast<const char*>(this + 1); }

  std::uint32_t key_size_;
  std::uint32_t value_size_;
};

/// Entries by their key, with linear probing. It grows and shrinks with their number.
class table {
 public:
  table() { resize(fewest_slots); }

  std::size_t size() const noexcept { return size_; }

  entry* find(std::uint64_t hash, std::string_view key) const noexcept {
    return slots_[place_of(hash, key)].held.get();
  }

  /// Alone of all, this needs no lock: to prefetch from a wrong address does no harm.
  void prefetch_slot(std::uint64_t hash) const noexcept {
    const std::uintptr_t address =
        first_slot_.load(std::memory_order_relaxed) + (wrap(hash) * sizeof(slot));
    __builtin_prefetch(std::bit_cast<const void*>(address));
  }

  /// The address of the entry that `find` will most likely look at.
  std::uintptr_t guess(std::uint64_t hash) const noexcept {
    const std::size_t place = probe(hash, [&](const slot& here) { return here.hash == hash; });
    return std::bit_cast<std::uintptr_t>(slots_[place].held.get());
  }

  /// Replaces the entry with the same key, if there is one.
  void put(std::uint64_t hash, entry::owner fresh) {
    if (size_ >= slots_.size() / 4 * 3) resize(2 * slots_.size());
    slot& place = slots_[place_of(hash, fresh->key())];
    if (!place.held) ++size_;
    place = {hash, std::move(fresh)};
  }

  /// The key must be there.
  void erase(std::uint64_t hash, std::string_view key) {
    // A search stops at a gap, so the entries that had probed past this one move up.
    std::size_t gap = place_of(hash, key);
    for (std::size_t next = wrap(gap + 1); slots_[next].held; next = wrap(next + 1)) {
      if (wrap(next - slots_[next].hash) >= wrap(next - gap))
        slots_[std::exchange(gap, next)] = std::move(slots_[next]);
    }
    slots_[gap].held.reset();
    if (--size_ < slots_.size() / 8 && slots_.size() > fewest_slots) resize(slots_.size() / 2);
  }

 private:
  struct slot {
    std::uint64_t hash = 0;
    entry::owner held;
  };

  static constexpr std::size_t fewest_slots = 16;

  std::size_t wrap(std::uint64_t index) const noexcept {
    return index & mask_.load(std::memory_order_relaxed);
  }

  /// The first slot from the hash's own on that is free or `wanted`.
  template <class Test>
  std::size_t probe(std::uint64_t hash, Test wanted) const noexcept {
    std::size_t index = wrap(hash);
    while (slots_[index].held && !wanted(slots_[index])) index = wrap(index + 1);
    return index;
  }

  std::size_t place_of(std::uint64_t hash, std::string_view key) const noexcept {
    return probe(hash,
                 [&](const slot& here) { return here.hash == hash && here.held->key() == key; });
  }

  void resize(std::size_t count) {
    std::vector<slot> old = std::exchange(slots_, std::vector<slot>(count));
    first_slot_.store(std::bit_cast<std::uintptr_t>(slots_.data()), std::memory_order_relaxed);
    mask_.store(count - 1, std::memory_order_relaxed);
    for (slot& each : old)
      if (each.held) slots_[probe(each.hash, [](const slot&) { return false; })] = std::move(each);
  }

  std::vector<slot> slots_;  ///< A power of two, and never full.
  std::atomic<std::uintptr_t> first_slot_ = 0;
  std::atomic<std::size_t> mask_ = 0;
  std::size_t size_ = 0;
};

}  // namespace kv
