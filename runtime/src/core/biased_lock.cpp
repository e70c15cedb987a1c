#include <ringlet/detail/biased_lock.hpp>

#include "core/backoff.hpp"
#include "core/process_barrier.hpp"

#include <deque>
#include <mutex>
#include <utility>
#include <vector>

namespace ringlet::detail {
namespace {

/// By then the atomic operations have cost more than taking the bias away again will. Under the
/// sanitizers it changes hands far more often, so that they see it.
constexpr std::uint32_t run_until_owner = RINGLET_SANITIZED ? 16 : 4096;

/// A lock may name a mark after its thread has ended, so marks are reused and never freed.
struct mark_store {
  struct alignas(64) line {
    lock_mark mark{nullptr};
  };

  std::mutex mutex;
  std::deque<line> all;
  std::vector<lock_mark*> unused;
};

mark_store& marks() {
  static auto* const instance = new mark_store;
  return *instance;
}

}  // namespace

void biased_lock::admit_this_thread() {
  mark_store& store = marks();
  const std::scoped_lock guard(store.mutex);
  if (store.unused.empty()) store.unused.push_back(&store.all.emplace_back().mark);
  this_thread.mark = store.unused.back();
  store.unused.pop_back();
}

void biased_lock::dismiss_this_thread() noexcept {
  if (!this_thread.mark) return;
  const std::scoped_lock guard(marks().mutex);
  marks().unused.push_back(std::exchange(this_thread.mark, nullptr));
}

biased_lock::ticket biased_lock::lock_shared() noexcept {
  constexpr auto relaxed = std::memory_order_relaxed;
  backoff wait;
  while (taken_.load(relaxed) || taken_.exchange(this, std::memory_order_acquire)) wait.pause();

  lock_mark* self = this_thread.mark;
  if (lock_mark* owner = owner_.load(relaxed); owner && owner != self) [[unlikely]] {
    owner_.store(nullptr, relaxed);
    process_barrier();
    while (owner->load(std::memory_order_acquire) == this) wait.pause();
  }
  if (std::exchange(last_taker_, self) != self) {
    run_length_ = 0;
  } else if (++run_length_ % run_until_owner == 0 && self && !owner_.load(relaxed) &&
             reserve_process_barrier()) {
    owner_.store(self, relaxed);
  }
  return ticket(taken_);
}

}  // namespace ringlet::detail
