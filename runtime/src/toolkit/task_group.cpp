#include <ringlet/task_group.hpp>

#include "scheduler/worker.hpp"
#include "toolkit/unseen_exception.hpp"

#include <stdexcept>

namespace ringlet {

using detail::biased_guard;
using detail::ending;

class task_group::member final : public detail::root {
 public:
  member(task_group& group, priority rank, task<> work) noexcept : root(rank), group_(group) {
    detail::slot<void> nothing;
    task_ = &adopt(work, *this, strand_, nothing);
  }

 private:
  void run() noexcept override { detail::drive({task_}); }
  void describe_queued(detail::wait_report& report) override { report.suspends(*task_); }

  detail::step child_ended(ending how, detail::strand& /*child*/) noexcept override {
    return group_.remove(*this, how);
  }

  task_group& group_;
  detail::promise_base* task_;
};

task_group::task_group(group_options options) : timed_join(1), options_(options) {
  if (options.limit == 0) throw std::invalid_argument("a group's limit must be at least 1");
}

std::size_t task_group::size() const noexcept {
  const biased_guard held = size_.lock_quietly();
  return size_.members;
}

void task_group::add(priority rank, task<> work) {
  auto* added = new member(*this, rank, std::move(work));
  add_hold();
  {
    const biased_guard held = size_.lock_quietly();
    ++size_.members;
  }
  {
    const biased_guard guard(members_lock_);
    members_.push_back(*added);
    if (cancelled_) added->cancel();
    if (started_ == options_.limit) {
      over_limit_.push(*added);
      return;
    }
    ++started_;
  }
  launch(*added);
}

void task_group::launch(detail::job& admitted) noexcept {
  if (detail::worker* here = home_->calling_colleague()) {
    here->start(admitted);
  } else {
    home_->post(admitted);
  }
}

detail::step task_group::remove(member& ended, ending how) noexcept {
  detail::job* successor = nullptr;
  {
    const biased_guard guard(members_lock_);
    members_.remove(ended);
    if (how == ending::cancelled) member_was_cancelled_ = true;
    successor = over_limit_.pop_fairly();
    if (!successor) --started_;
  }
  delete &ended;

  if (how == ending::threw && options_.member_throws == on_exception::report) {
    detail::report_exception("a task in a group threw");
  } else if (how == ending::threw) {
    keep_exception();
    stop_children();
  }
  if (successor) launch(*successor);
  count_departure();
  return drop_holds(1);
}

void task_group::count_departure() noexcept {
  {
    const biased_guard held = size_.lock_quietly();
    if (size_.members > size_.highest_awaited) {
      --size_.members;
      return;
    }
  }
  const head_count::guard held(size_);
  --size_.members;
  size_.highest_awaited = 0;  // Those that go on waiting raise it again.
}

void task_group::cancel() noexcept {
  const biased_guard guard(members_lock_);
  if (std::exchange(cancelled_, true)) return;
  members_.for_each([](detail::root& each) { each.cancel(); });
}

void task_group::describe(detail::wait_report& report) {
  report.joins(body_);
  report.hold(members_lock_);
  members_.for_each([&](detail::root& each) { report.has_member(each.top()); });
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

}  // namespace ringlet
