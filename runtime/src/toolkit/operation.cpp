#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/operation.hpp>

#include <utility>

namespace ringlet::detail {

void operation::attach(promise_base& task) noexcept {
  if (task_) [[unlikely]]
    misuse("an operation was awaited twice: call its function again for a new one");
  task_ = &task;
  home_ = this_thread.self;
  set_rank(current_rank());
}

void operation::describe(wait_report& report) {
  report.suspends(*task_);
  describe_wait(report);
}

bool operation::begin(promise_base& task) noexcept {
  attach(task);
  status now = status::withdrawn;
  {
    strand::guard runs_in(task.runs_in());
    const bool cancelled = runs_in.is_cancelled();
    if (!cancelled || must_start_although_cancelled()) now = advance(cancelled);
    if (now == status::waiting) runs_in.set_waiter(this);
  }
  if (now == status::waiting) return stay_suspended();
  if (now == status::withdrawn) return unwind(task);
  // A source that is always ready must not keep the worker for ever.
  if (!should_yield()) return false;
  schedule(*this, *std::exchange(home_, nullptr));
  return stay_suspended();
}

void operation::run() noexcept {
  status now = status::done;
  if (home_) {
    strand::guard runs_in(task_->runs_in());
    now = advance(runs_in.is_cancelled());
    if (now == status::waiting) return;
    runs_in.set_waiter(nullptr);
  }
  if (this_thread.only_unwinds && now == status::done) [[unlikely]]
    give_back();
  drive({task_, now == status::withdrawn});
}

}  // namespace ringlet::detail
