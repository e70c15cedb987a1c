#include <ringlet/select.hpp>

#include "scheduler/worker.hpp"

#include <algorithm>

namespace ringlet::detail {
namespace {

std::uint64_t bit_of(std::size_t index) { return std::uint64_t{1} << index; }

}  // namespace

bool selection::claim_for(operation& branch) noexcept {
  operation* first = nullptr;
  return winner_.compare_exchange_strong(first, &branch, std::memory_order_relaxed) ||
         first == &branch;
}

void selection::advance(std::size_t index, bool cancelled) noexcept {
  operation& branch = *branches_[index];
  const bool has_lost = winner() && winner() != &branch;
  const operation::status now = branch.advance(cancelled || has_lost);
  if (now == operation::status::waiting) {
    waiting_ |= bit_of(index);
    return;
  }
  waiting_ &= ~bit_of(index);
  // One that had nothing to consume, such as a timer or a failure, has not claimed yet.
  if (now == operation::status::done && !winner()) claim_for(branch);
  if (winner()) interrupt();
}

void selection::interrupt() noexcept {
  if (std::exchange(interrupted_, true)) return;
  for (std::size_t i = 0; i < branches_.size(); ++i)
    if (waiting_ & bit_of(i)) branches_[i]->interrupt();
}

void selection::describe(wait_report& report) {
  report.suspends(*task_);
  for (std::size_t i = 0; i < branches_.size(); ++i)
    if (waiting_ & bit_of(i)) branches_[i]->describe_wait(report);
}

bool selection::begin(promise_base& task, std::span<operation* const> branches) noexcept {
  task_ = &task;
  branches_ = branches;
  bool waits = false;
  {
    strand::guard runs_in(task.runs_in());
    // A source that is always ready must not starve those after it.
    std::size_t index = this_thread.self->random_below(branches.size());
    for (std::size_t begun = 0; begun < branches.size() && !runs_in.is_cancelled() && !winner();
         ++begun) {
      branches[index]->attach(task);
      advance(index, false);
      if (++index == branches.size()) index = 0;
    }
    waits = waiting_ != 0;
    if (waits) runs_in.set_waiter(this);
  }
  if (waits) return stay_suspended();
  if (!winner()) return unwind(task);
  if (!should_yield()) return false;
  set_rank(current_rank());
  schedule(*this, *this_thread.self);
  return stay_suspended();
}

void selection::branch_woke(operation& branch) noexcept {
  {
    strand::guard runs_in(task_->runs_in());
    advance(std::ranges::find(branches_, &branch) - branches_.begin(), runs_in.is_cancelled());
    if (waiting_ != 0) return;
    runs_in.set_waiter(nullptr);
  }
  run();
}

void selection::run() noexcept {
  if (this_thread.only_unwinds && winner()) [[unlikely]]
    winner()->give_back();
  drive({task_, winner() == nullptr});
}

}  // namespace ringlet::detail
