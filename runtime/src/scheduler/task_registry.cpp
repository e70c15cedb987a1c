#include "scheduler/task_registry.hpp"

namespace ringlet::detail {

void straggler_count::add(std::ptrdiff_t change) noexcept {
  const std::scoped_lock guard(mutex_);
  count_ += change;
  if (count_ == 0) none_left_.notify_all();
}

std::size_t straggler_count::wait_for_none(clock::duration limit) noexcept {
  std::unique_lock guard(mutex_);
  const auto is_zero = [this] { return count_ == 0; };
  if (limit == clock::duration::max()) {
    none_left_.wait(guard, is_zero);
  } else {
    none_left_.wait_for(guard, limit, is_zero);
  }
  return count_;
}

void task_registry::expect_task() noexcept {
  const biased_guard guard(lock_);
  ++balance_;
  if (stragglers_) stragglers_->add(1);
}

bool task_registry::expect_task_unless_closed() noexcept {
  const spin_guard guard(foreign_lock_);
  if (is_closed_) return false;
  ++foreign_count_;
  return true;
}

void task_registry::add(root& task) noexcept {
  const biased_guard guard(lock_);
  tasks_.push_back(task);
  if (stragglers_) task.cancel();
}

void task_registry::remove(root& task) noexcept {
  const biased_guard guard(lock_);
  tasks_.remove(task);
  --balance_;
  if (stragglers_) stragglers_->add(-1);
}

void task_registry::close(straggler_count& stragglers) noexcept {
  {
    const spin_guard guard(foreign_lock_);
    is_closed_ = true;
  }
  const biased_guard guard(lock_);
  stragglers_ = &stragglers;
  stragglers.add(balance_ + foreign_count_);
  tasks_.for_each([](root& task) { task.cancel(); });
}

}  // namespace ringlet::detail
