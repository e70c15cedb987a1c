#include <ringlet/detail/join.hpp>

#include "toolkit/unseen_exception.hpp"

#include <memory>
#include <ranges>
#include <utility>

namespace ringlet::detail {

step join::child_ended(ending how, strand& child) noexcept {
  note(how, child);
  return drop_holds(1);
}

void join::note(ending how, strand& child) noexcept {
  if (how != ending::returned) child.mark_valueless();
  if (how == ending::cancelled) raise(child_cancelled);
  on_child_ended(how);
}

void join::on_child_ended(ending how) noexcept {
  if (how == ending::threw) keep_exception();
  if (how != ending::returned) stop_children();
}

void join::keep_exception() noexcept {
  if (raise(threw)) {
    exception_ = take_boxed_exception();
  } else {
    report_exception("a task threw after its sibling had");
  }
}

void join::stop_children() noexcept {
  if (raise(stopping)) cancel_children();
}

step join::drop_holds(std::uint32_t count) noexcept {
  // Each holder releases what it wrote, and the last one acquires it all.
  if (holds_.load(std::memory_order_acquire) == count && drop_last_holds(count)) return conclude();
  if (holds_.fetch_sub(count, std::memory_order_acq_rel) != count) return {};
  strand::guard(relay_.parent->runs_in()).set_waiter(nullptr);
  return conclude();
}

bool join::drop_last_holds(std::uint32_t count) noexcept {
  // Only an interruption could still add a hold, and the strand's lock keeps that out.
  strand::guard runs_in(relay_.parent->runs_in());
  if (holds_.load(std::memory_order_acquire) != count) return false;
  holds_.store(0, std::memory_order_relaxed);
  runs_in.set_waiter(nullptr);
  return true;
}

step join::conclude() noexcept {
  if (this_thread.only_unwinds) [[unlikely]] {
    if (has(threw)) delete exception_;
    return {relay_.parent, true};
  }
  if (relay_.rank() == current_rank()) [[likely]]
    return {relay_.parent, !has(threw) && parent_unwinds()};
  schedule(relay_, *relay_.home);
  return {};
}

void join::left_inline(std::uint16_t ended) noexcept {
  this_thread.last_ending = ending::suspended;
  ended_inline_ = ended;
}

void join::left_inline_by(strand& child, std::uint16_t ended_before) noexcept {
  const ending how = std::exchange(this_thread.last_ending, ending::returned);
  if (how != ending::suspended) note(how, child);
  left_inline(ended_before + (how != ending::suspended));
}

void join::defer_all(std::span<promise_base* const> children, promise_base& parent) noexcept {
  if (parent.runs_in().is_cancelled()) {
    for (promise_base* child : children) {
      strand& of_child = child->runs_in();
      child->destroy();
      note(ending::cancelled, of_child);
    }
    holds_.fetch_sub(children.size(), std::memory_order_relaxed);
  } else {
    for (promise_base* child : children | std::views::reverse) defer(*child);
  }
  left_inline(0);
}

bool join::park(promise_base& parent) noexcept {
  this_thread.last_ending = ending::returned;
  std::construct_at(&relay_, *this, parent);
  bool cancelled = false;
  {
    strand::guard runs_in(parent.runs_in());
    cancelled = runs_in.is_cancelled();
    runs_in.set_waiter(&relay_);
  }
  if (cancelled) on_parent_cancelled();

  const step next = drop_holds(ended_inline_ + 1);
  if (!next.task) return stay_suspended();
  return next.unwind && unwind(parent);
}

void join::relay::interrupt() noexcept {
  std::uint32_t holds = owner->holds_.load(std::memory_order_relaxed);
  do {
    if (holds == 0) return;
  } while (!owner->holds_.compare_exchange_weak(holds, holds + 1, std::memory_order_relaxed));
  schedule(*this, *home);
}

void join::relay::describe(wait_report& report) {
  report.suspends(*parent);
  owner->describe(report);
}

void join::relay::run() noexcept {
  if (owner->holds_.load(std::memory_order_relaxed) == 0) {
    drive(owner->join::conclude());
  } else {
    owner->on_parent_cancelled();
    drive(owner->drop_holds(1));
  }
}

void timed_join::cancel_children_at(clock::time_point deadline) noexcept {
  timer_.deadline = deadline;
  timer_.arm(*this);
}

void timed_join::run() noexcept {
  deadline_passed_ = true;
  stop_children();
  // Whoever comes second acquires what the first one wrote.
  if (one_arrived_.exchange(true, std::memory_order_acq_rel)) drive(join::conclude());
}

step timed_join::conclude() noexcept {
  const bool fired = timer_.was_armed() && !timer_.disarm();
  if (fired && !one_arrived_.exchange(true, std::memory_order_acq_rel)) return {};
  return join::conclude();
}

}  // namespace ringlet::detail
