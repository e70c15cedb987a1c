#include <ringlet/log.hpp>
#include <ringlet/task_group.hpp>

#include "scheduler/worker.hpp"

namespace ringlet {

using detail::ending;
using detail::spin_guard;

class task_group::member final : public detail::root {
 public:
  member(task_group& group, task<> work) noexcept : group_(group) {
    detail::slot<void> nothing;
    task_ = &adopt(work, *this, strand_, nothing);
  }

 private:
  detail::step child_ended(ending how, detail::strand& /*child*/) noexcept override {
    return group_.remove(*this, how);
  }

  task_group& group_;
};

void task_group::add(task<> work) {
  auto* added = new member(*this, std::move(work));
  add_hold();
  ++size_;
  {
    const spin_guard guard(members_lock_);
    members_.push_back(*added);
    if (cancelled_) added->cancel();
  }
  if (detail::worker* here = home_->calling_colleague()) {
    here->start(*added);
  } else {
    home_->post(*added);
  }
}

detail::step task_group::remove(member& ended, ending how) noexcept {
  {
    const spin_guard guard(members_lock_);
    members_.remove(ended);
    if (how == ending::cancelled) member_was_cancelled_ = true;
  }
  delete &ended;

  if (how == ending::threw && options_.member_throws == on_exception::report) {
    report("a task in a group threw", detail::take_exception());
  } else if (how == ending::threw) {
    keep_exception();
    stop_children();
  }
  // A waiter sets the flag and then reads the size: one side sees the other.
  --size_;
  if (has_room_waiters_) wake_room_waiters();
  return drop_holds(1);
}

void task_group::cancel() noexcept {
  const spin_guard guard(members_lock_);
  if (std::exchange(cancelled_, true)) return;
  members_.for_each([](detail::root& each) { each.cancel(); });
}

void task_group::cancel_children() noexcept {
  body_.cancel();
  cancel();
}

void task_group::on_parent_cancelled() noexcept {
  if (options_.grace.length() == clock::duration::zero()) {
    stop_children();
  } else {
    cancel_children_at(options_.grace.from_now());
    body_.cancel();
  }
}

void task_group::on_child_ended(ending how) noexcept {
  // A body that was cancelled leaves the members their grace.
  if (how != ending::cancelled) join::on_child_ended(how);
}

bool task_group::parent_unwinds() noexcept {
  return body_.is_valueless() || (member_was_cancelled_ && parent_is_cancelled());
}

void task_group::wake_room_waiters() noexcept {
  const spin_guard guard(room_lock_);
  has_room_waiters_ = false;
  while (room_operation* waiting = room_waiters_.pop_front()) waiting->wake();
}

detail::operation::status task_group::room_operation::advance(bool cancelled) noexcept {
  if (cancelled) return status::withdrawn;
  if (group_->size() < count_) return status::done;
  const spin_guard guard(group_->room_lock_);
  group_->has_room_waiters_ = true;
  if (group_->size() < count_) return status::done;
  group_->room_waiters_.push_back(*this);
  return status::waiting;
}

void task_group::room_operation::interrupt() noexcept {
  const spin_guard guard(group_->room_lock_);
  if (!is_linked()) return;
  group_->room_waiters_.remove(*this);
  wake();
}

}  // namespace ringlet
