#include <ringlet/detail/fork_deque.hpp>

#include "core/process_barrier.hpp"

#include <algorithm>

namespace ringlet::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// By then the locked pops have cost the owner as much as the next thief's barrier would.
constexpr unsigned pops_until_private = 1000;

}  // namespace

promise_base* fork_deque::finish_reclaim() noexcept {
  const spin_guard guard(lock_);
  const index top = top_.load(relaxed);
  if (!always_lock_ && ++pops_since_steal_ >= pops_until_private) floor_.store(top, relaxed);
  if (bottom() >= top) return slots_[bottom()];
  cursor_.store(cursor_.load(relaxed) + 1, std::memory_order_release);
  return nullptr;
}

promise_base* fork_deque::pop() noexcept {
  if (looks_empty()) return nullptr;
  promise_base* child = try_reclaim();
  return child ? child : finish_reclaim();
}

fork_deque::stolen fork_deque::steal() noexcept {
  const spin_guard guard(lock_);
  if (looks_empty()) return {};
  if (!is_contended()) {
    floor_.store(contended, relaxed);
    process_barrier();
  }
  pops_since_steal_ = 0;
  const index top = top_.load(relaxed);
  // Acquires the child that a push published.
  if (top >= bottom_in(cursor_.load(std::memory_order_acquire))) return {};
  const stolen child{slots_[top], rank()};
  top_.store(top + 1, std::memory_order_release);  // Only now may the owner change the priority.
  return child;
}

void fork_deque::reserve(index pushes) noexcept {
  if (capacity_ - bottom() >= pushes) return;
  const spin_guard guard(lock_);
  const index size = bottom() - top_.load(relaxed);
  const index capacity = std::max(64, 2 * (size + pushes));
  auto** slots = new promise_base*[capacity];
  std::copy_n(slots_ + top_.load(relaxed), size, slots);
  release(install({.slots = slots, .capacity = capacity, .top = 0, .bottom = size}));
}

void fork_deque::allow(index pushes) noexcept {
  reserve(pushes);
  forfeited_ = 0;
  set_cursor(bottom(), pushes);
}

void fork_deque::push(promise_base& child) noexcept {
  end_allowance();
  reserve(1);
  slots_[bottom()] = &child;
  set_cursor(bottom() + 1, 0);
}

fork_deque::contents fork_deque::exchange(contents replacement) noexcept {
  const spin_guard guard(lock_);
  return install(replacement);
}

fork_deque::contents fork_deque::install(contents replacement) noexcept {
  const contents old{slots_, capacity_, top_.load(relaxed), bottom()};
  slots_ = replacement.slots;
  capacity_ = replacement.capacity;
  top_.store(replacement.top, relaxed);
  if (!is_contended()) floor_.store(replacement.top, relaxed);
  set_cursor(replacement.bottom, 0);
  return old;
}

void fork_deque::move_oldest_to_front() noexcept {
  reserve(1);
  const spin_guard guard(lock_);
  if (looks_empty()) return;
  const index top = top_.load(relaxed);
  slots_[bottom()] = slots_[top];
  install({.slots = slots_, .capacity = capacity_, .top = top + 1, .bottom = bottom() + 1});
}

void fork_deque::release(contents spent) noexcept { delete[] spent.slots; }

void fork_deque::always_lock() noexcept {
  always_lock_ = true;
  floor_.store(contended, relaxed);
}

}  // namespace ringlet::detail
