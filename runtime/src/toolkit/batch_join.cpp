#include <ringlet/when_all_range.hpp>

namespace ringlet::detail {

void batch_join::describe(wait_report& report) {
  for (strand& child : std::span(strands_).first(count_)) report.joins(child);
}

void batch_join::cancel_children() noexcept {
  for (strand& child : std::span(strands_).first(count_)) child.cancel();
}

// `all_awaiter` is this loop, unrolled.
bool batch_join::start(promise_base& parent, std::span<promise_base* const> children) noexcept {
  const std::span<promise_base* const> siblings = children.subspan(1);
  if (stack_is_deep() || !this_thread.forks.try_push(siblings)) [[unlikely]] {
    if (!may_fork(parent, children.size())) {
      defer_all(children, parent);
      return park(parent);
    }
    this_thread.forks.try_push(siblings);
  }
  promise_base* child = children.front();
  for (std::uint16_t ended = 0;;) {
    child->resume();
    if (this_thread.last_ending != ending::returned) [[unlikely]] {
      left_inline_by(strands_[ended], ended);
      return park(parent);
    }
    if (++ended == count_) return false;
    child = this_thread.forks.try_reclaim();
    if (!child) child = this_thread.forks.finish_reclaim();
    if (!child) {
      left_inline(ended);
      return park(parent);
    }
  }
}

}  // namespace ringlet::detail
