#include <ringlet/timeout.hpp>

namespace ringlet::detail {

bool timeout_base::start(promise_base& parent, promise_base& child) noexcept {
  // The timer is armed only if the work suspends, which also a `when_all` tree does regularly.
  const clock::time_point deadline = until_.resolve();
  // Otherwise a source that is always ready would outlast a deadline that several steps share.
  if (parent.runs_in().is_cancelled() || until_.is_in_the_past()) child_.cancel();
  if (stack_is_deep()) [[unlikely]] {
    defer(child);
    this_thread.last_ending = ending::suspended;
  } else {
    child.resume();
    if (this_thread.last_ending == ending::returned) return false;
  }
  if (this_thread.last_ending == ending::suspended) cancel_children_at(deadline);
  left_inline_by(child_, 0);
  return park(parent);
}

}  // namespace ringlet::detail
