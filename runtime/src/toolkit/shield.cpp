#include <ringlet/shield.hpp>

namespace ringlet::detail {

bool shield_base::start_behind(promise_base& parent, promise_base& child) noexcept {
  return_to(parent);
  strand::guard(parent.runs_in()).set_waiter(this);
  return start(child);
}

void shield_base::lower() noexcept {
  strand::guard(caller()->runs_in()).set_waiter(nullptr);
  this_thread.forks.end_allowance();  // It was granted to a task that was not cancelled.
}

step shield_base::child_ended(ending how, strand& child) noexcept {
  if (how == ending::cancelled || this_thread.only_unwinds) lower();  // No `await_resume` follows.
  return call::child_ended(how, child);
}

void shield_base::describe(wait_report& report) {
  report.suspends(*caller());
  report.continues_in(out_of_reach_);
}

}  // namespace ringlet::detail
