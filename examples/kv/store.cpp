#include "store.hpp"

#include <ringlet/clock.hpp>
#include <ringlet/select.hpp>
#include <ringlet/sleep.hpp>

#include "sip_hash.hpp"

#include <bitset>
#include <chrono>
#include <random>

namespace kv {
namespace {

using namespace std::chrono_literals;

/// Besides its bytes, a key takes a header, slots of the table and perhaps a node in `expiring`.
std::size_t cost_of(std::string_view name, std::string_view value) noexcept {
  return name.size() + value.size() + 128;
}

}  // namespace

instant now() noexcept { return ringlet::clock::now().time_since_epoch() / 1ms; }

store::locked_key::locked_key(store& owner, std::uint64_t hash, std::string_view name)
    : owner_(owner),
      home_(owner.shards_[shard_of(hash)]),
      hash_(hash),
      name_(name),
      entry_(home_.entries.find(hash, name)) {
  if (exists() && deadline() != never && deadline() < now()) erase();
}

bool store::locked_key::assign(std::string_view value, instant deadline) {
  if (exists() && value.size() == entry_->value().size()) {
    entry_->overwrite(value);
  } else {
    entry::owner fresh = entry::make(name_, value);
    const std::size_t before = exists() ? cost_of(name_, entry_->value()) : 0;
    const std::size_t after = cost_of(name_, value);
    if (after < before) {
      owner_.memory_.give_back(before - after);
    } else if (!owner_.memory_.try_take(after - before)) {
      return false;
    }
    if (exists()) expire_at(never);
    entry_ = fresh.get();
    home_.entries.put(hash_, std::move(fresh));
  }
  expire_at(deadline);
  return true;
}

void store::locked_key::expire_at(instant deadline) {
  if (deadline == entry_->deadline) return;
  if (deadline != never) {
    home_.expiring.emplace(deadline, entry_);
    owner_.plan_sweep(deadline);
  }
  if (entry_->deadline != never) home_.expiring.erase({entry_->deadline, entry_});
  entry_->deadline = deadline;
}

void store::locked_key::erase() {
  expire_at(never);
  owner_.memory_.give_back(cost_of(name_, value()));
  entry_ = nullptr;
  home_.entries.erase(hash_, name_);
}

store::store(std::size_t most_bytes) : memory_(most_bytes), most_bytes_(most_bytes) {
  std::random_device kernel;  // A `ringlet::random_generator` is not for secrets.
  for (std::uint64_t& half : secret_) half = std::uniform_int_distribution<std::uint64_t>()(kernel);
}

std::size_t store::size() {
  std::size_t total = 0;
  for (shard& each : shards_) {
    const std::scoped_lock held(each.lock);
    total += each.entries.size();
  }
  return total;
}

std::uint64_t store::hash_of(std::string_view name) const noexcept {
  return sip_hash(name, secret_);
}

void store::prefetch(std::span<const std::string_view, prefetch_width> names) {
  std::array<std::uint64_t, prefetch_width> hashes{};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    hashes[i] = hash_of(names[i]);
    shards_[shard_of(hashes[i])].entries.prefetch_slot(hashes[i]);
  }
  // Locking waits for a prefetch's page walk, so those of the entries start after the last lock.
  std::array<std::uintptr_t, prefetch_width> addresses{};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    shard& home = shards_[shard_of(hashes[i])];
    const std::unique_lock held(home.lock, std::try_to_lock);
    if (held) addresses[i] = home.entries.guess(hashes[i]);
  }
  for (const std::uintptr_t address : addresses)
    if (address != 0) __builtin_prefetch(std::bit_cast<const void*>(address));
}

store::shard_locks store::lock_shards_of(std::span<const std::string_view> names) {
  std::bitset<shard_count> needed;
  for (const std::string_view name : names) needed.set(shard_of(hash_of(name)));
  shard_locks held;
  // Everybody locks in this order, so nobody deadlocks.
  for (std::size_t i = 0; i < shard_count; ++i)
    if (needed[i]) held[i] = std::unique_lock(shards_[i].lock);
  return held;
}

ringlet::task<> store::free_expired_keys() {
  for (;;) {
    // Resetting before looking means that no change is missed.
    sweep_is_sooner_.reset();
    if (const instant left = next_sweep_ - now(); left >= 0) {
      const auto until_due = std::chrono::milliseconds(left) + 1ms;
      co_await ringlet::select(sweep_is_sooner_.wait(), ringlet::sleep_for(until_due));
      continue;
    }
    next_sweep_ = never;
    for (shard& each : shards_)
      while (sweep_some(each)) co_await ringlet::yield();
    co_await ringlet::sleep_for(20ms);  // Keys that expire all the time are freed in batches.
  }
}

void store::plan_sweep(instant deadline) noexcept {
  for (instant planned = next_sweep_; deadline < planned;) {
    if (next_sweep_.compare_exchange_weak(planned, deadline)) {
      sweep_is_sooner_.set();
      return;
    }
  }
}

/// Holds the lock only briefly. True if there may be more to free.
bool store::sweep_some(shard& swept) {
  constexpr int batch = 256;
  const std::scoped_lock held(swept.lock);
  for (int freed = 0; freed < batch; ++freed) {
    if (swept.expiring.empty()) return false;
    const auto [deadline, first] = *swept.expiring.begin();
    // Looking at a key that has expired erases it.
    if (locked_key(*this, hash_of(first->key()), first->key()).exists()) {
      plan_sweep(deadline);
      return false;
    }
  }
  return true;
}

}  // namespace kv
