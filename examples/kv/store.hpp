#pragma once

#include <ringlet/event.hpp>
#include <ringlet/task.hpp>

#include "budget.hpp"
#include "table.hpp"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <set>
#include <span>
#include <string_view>
#include <utility>

namespace kv {

instant now() noexcept;

/// The keys and their values, for any number of threads. Their hash spreads them over shards with a
/// lock each. No lock is held across an await, so a `std::mutex` will do.
class store {
  struct alignas(64) shard {
    std::mutex lock;
    table entries;
    std::set<std::pair<instant, const entry*>> expiring;
  };

 public:
  /// One key, present or not, while its shard is locked.
  class locked_key {
   public:
    bool exists() const noexcept { return entry_ != nullptr; }

    /// False, and nothing has changed, if the store is full.
    [[nodiscard]] bool assign(std::string_view value, instant deadline);

    // For these the key must exist.
    std::string_view value() const noexcept { return entry_->value(); }
    instant deadline() const noexcept { return entry_->deadline; }
    void expire_at(instant deadline);
    void erase();

   private:
    friend store;

    locked_key(store& owner, std::uint64_t hash, std::string_view name);

    store& owner_;
    shard& home_;
    std::uint64_t hash_;
    std::string_view name_;
    entry* entry_;
  };

  explicit store(std::size_t most_bytes);

  /// Calls `use(locked_key&)`.
  template <class Use>
  void with_key(std::string_view name, Use use) {
    const std::uint64_t hash = hash_of(name);
    const std::scoped_lock held(shards_[shard_of(hash)].lock);
    locked_key key(*this, hash, name);
    use(key);
  }

  /// Calls `use(locked_key&)` for each, in what other clients see as one step.
  template <class Use>
  void with_keys(std::span<const std::string_view> names, Use use) {
    if (names.size() == 1) return with_key(names[0], use);
    const shard_locks held = lock_shards_of(names);
    for (const std::string_view name : names) {
      locked_key key(*this, hash_of(name), name);
      use(key);
    }
  }

  static constexpr std::size_t prefetch_width = 16;

  /// A look-up spends most of its time on two cache misses. This has those of many keys at once.
  /// It skips empty names.
  void prefetch(std::span<const std::string_view, prefetch_width> names);

  /// Counts also the keys that have expired and are about to be freed.
  std::size_t size();

  std::size_t most_bytes() const noexcept { return most_bytes_; }

  /// Frees keys as they expire, until it is cancelled. It wakes only when one is due.
  ringlet::task<> free_expired_keys();

 private:
  static constexpr int shard_bits = 5;
  static constexpr std::size_t shard_count = std::size_t{1} << shard_bits;
  using shard_locks = std::array<std::unique_lock<std::mutex>, shard_count>;

  /// By the high bits, since a table goes by the low ones.
  static std::size_t shard_of(std::uint64_t hash) noexcept { return hash >> (64 - shard_bits); }

  std::uint64_t hash_of(std::string_view name) const noexcept;
  shard_locks lock_shards_of(std::span<const std::string_view> names);
  void plan_sweep(instant deadline) noexcept;
  bool sweep_some(shard& swept);

  std::array<shard, shard_count> shards_;

  // The event keeps what all threads write a cache line away from what all of them read.
  budget memory_;
  std::atomic<instant> next_sweep_ = never;
  ringlet::event sweep_is_sooner_;
  std::array<std::uint64_t, 2> secret_{};
  std::size_t most_bytes_;
};

}  // namespace kv
