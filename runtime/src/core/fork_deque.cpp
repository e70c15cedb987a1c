#include <ringlet/detail/fork_deque.hpp>

#include "core/process_barrier.hpp"

#include <algorithm>
#include <utility>

namespace ringlet::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// By then the locked pops have cost the owner as much as the next thief's barrier would.
constexpr unsigned pops_until_private = 1000;

}  // namespace

bool fork_deque::reclaim_contended() noexcept {
  const spin_guard guard(lock_);
  promise_base** top = top_.load(relaxed);
  if (!always_lock_ && ++pops_since_steal_ >= pops_until_private)
    floor_.store(address(top), relaxed);
  if (bottom_.load(relaxed) >= top) return true;
  bottom_.store(top, std::memory_order_release);
  return false;
}

promise_base* fork_deque::pop() noexcept {
  if (looks_empty() || !reclaim()) return nullptr;
  return *bottom_.load(relaxed);
}

promise_base* fork_deque::steal() noexcept {
  const spin_guard guard(lock_);
  if (looks_empty()) return nullptr;
  if (!is_contended()) {
    floor_.store(contended, relaxed);
    process_barrier();
  }
  pops_since_steal_ = 0;
  promise_base** top = top_.load(relaxed);
  // Acquires the child that `push` published.
  if (top >= bottom_.load(std::memory_order_acquire)) return nullptr;
  top_.store(top + 1, relaxed);
  return *top;
}

void fork_deque::reserve(std::size_t pushes) noexcept {
  if (static_cast<std::size_t>(end_ - bottom_.load(relaxed)) >= pushes) return;
  const spin_guard guard(lock_);
  const auto size = static_cast<std::size_t>(bottom_.load(relaxed) - top_.load(relaxed));
  const std::size_t capacity = std::max<std::size_t>(64, 2 * (size + pushes));
  auto** slots = new promise_base*[capacity];  // NOLINT(bugprone-unhandled-exception-at-new)
  promise_base** top = slots + 1;  // `reclaim` steps below the top if its child was stolen.
  std::copy_n(top_.load(relaxed), size, top);
  release(install({.begin = slots, .top = top, .bottom = top + size, .end = slots + capacity}));
}

fork_deque::contents fork_deque::exchange(contents replacement) noexcept {
  const spin_guard guard(lock_);
  return install(replacement);
}

fork_deque::contents fork_deque::install(contents replacement) noexcept {
  if (!is_contended()) floor_.store(address(replacement.top), relaxed);
  const contents old{begin_, top_.load(relaxed), bottom_.load(relaxed), end_};
  begin_ = replacement.begin;
  top_.store(replacement.top, relaxed);
  bottom_.store(replacement.bottom, std::memory_order_release);
  end_ = replacement.end;
  return old;
}

void fork_deque::move_oldest_to_front() noexcept {
  reserve(1);
  const spin_guard guard(lock_);
  if (looks_empty()) return;
  promise_base** top = top_.load(relaxed);
  push(*top);
  install({.begin = begin_, .top = top + 1, .bottom = bottom_.load(relaxed), .end = end_});
}

void fork_deque::release(contents spent) noexcept { delete[] spent.begin; }

void fork_deque::always_lock() noexcept {
  always_lock_ = true;
  floor_.store(contended, relaxed);
}

}  // namespace ringlet::detail
