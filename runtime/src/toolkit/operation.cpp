#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/operation.hpp>

#include <utility>

namespace ringlet::detail {

bool operation::begin(promise_base& task) noexcept {
  if (task_) [[unlikely]]
    misuse("an operation was awaited twice: call its function again for a new one");
  task_ = &task;
  home_ = this_thread.self;
  {
    strand& runs_in = *task.runs_in;
    const spin_guard guard(runs_in.lock);
    const status now = runs_in.is_cancelled() ? status::withdrawn : advance(false);
    if (now == status::withdrawn) return leave_task(ending::cancelled);
    if (now == status::waiting) {
      runs_in.waiting_in = this;
      return leave_task(ending::suspended);
    }
  }
  // A source that is always ready must not keep the worker for ever.
  if (!should_yield()) return false;
  schedule(*this, *std::exchange(home_, nullptr));
  return leave_task(ending::suspended);
}

void operation::run() noexcept {
  status now = status::done;
  if (home_) {
    strand& runs_in = *task_->runs_in;
    const spin_guard guard(runs_in.lock);
    now = advance(runs_in.is_cancelled());
    if (now == status::waiting) return;
    runs_in.waiting_in = nullptr;
  }
  drive({task_, now == status::withdrawn});
}

}  // namespace ringlet::detail
