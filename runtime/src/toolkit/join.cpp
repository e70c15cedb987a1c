#include <ringlet/detail/join.hpp>
#include <ringlet/log.hpp>

#include <memory>
#include <ranges>
#include <utility>

namespace ringlet::detail {

step join::child_ended(ending how, strand& child) noexcept {
  note(how, child);
  return drop_holds(1);
}

void join::note(ending how, strand& child) noexcept {
  if (how != ending::returned) child.ended_without_value = true;
  if (how == ending::cancelled) raise(child_cancelled);
  on_child_ended(how);
}

void join::on_child_ended(ending how) noexcept {
  if (how == ending::threw) keep_exception();
  if (how != ending::returned) stop_children();
}

void join::keep_exception() noexcept {
  if (raise(threw)) {
    std::construct_at(&exception_, take_exception());
  } else {
    report("a task threw after its sibling had", take_exception());
  }
}

void join::stop_children() noexcept {
  if (raise(stopping)) cancel_children();
}

step join::drop_holds(std::uint32_t count) noexcept {
  // Each holder releases what it wrote, and the last one acquires it all.
  if (holds_.fetch_sub(count, std::memory_order_acq_rel) != count) return {};
  {
    strand& runs_in = *relay_.parent->runs_in;
    const spin_guard guard(runs_in.lock);
    runs_in.waiting_in = nullptr;
  }
  return conclude();
}

step join::conclude() noexcept { return {relay_.parent, !has(threw) && parent_unwinds()}; }

bool join::park(promise_base& parent, std::uint32_t ended) noexcept {
  std::construct_at(&relay_, *this, parent);
  bool cancelled = false;
  {
    const spin_guard guard(parent.runs_in->lock);
    cancelled = parent.runs_in->is_cancelled();
    parent.runs_in->waiting_in = &relay_;
  }
  if (cancelled) on_parent_cancelled();

  const step next = drop_holds(ended + 1);
  if (!next.task) return leave_task(ending::suspended);
  return next.unwind && leave_task(ending::cancelled);
}

bool join::park_after(promise_base& child, strand& of_child, promise_base& parent,
                      std::uint32_t ended) noexcept {
  const ending how = std::exchange(this_thread.last_ending, ending::returned);
  if (how == ending::suspended) return park(parent, ended);
  if (how == ending::cancelled) child.destroy();
  note(how, of_child);
  return park(parent, ended + 1);
}

bool join::park_deferring(std::span<promise_base* const> children, promise_base& parent) noexcept {
  if (parent.runs_in->is_cancelled()) {
    for (promise_base* child : children) child->destroy();
    return leave_task(ending::cancelled);
  }
  for (promise_base* child : children | std::views::reverse) defer(*child);
  return park(parent, 0);
}

void join::relay::interrupt() noexcept {
  std::uint32_t holds = owner->holds_.load(std::memory_order_relaxed);
  do {
    if (holds == 0) return;
  } while (!owner->holds_.compare_exchange_weak(holds, holds + 1, std::memory_order_relaxed));
  schedule(*this, *home);
}

void join::relay::run() noexcept {
  owner->on_parent_cancelled();
  drive(owner->drop_holds(1));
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
