#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/join.hpp>
#include <ringlet/detail/root.hpp>
#include <ringlet/detail/waiter_list.hpp>
#include <ringlet/task.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace ringlet {

enum class on_exception : std::uint8_t {
  cancel_group,  ///< Cancel the body and the other members, and throw from `with_group`.
  report,        ///< Log it and go on: for members that have nothing to do with each other.
};

struct group_options {
  /// What an exception from a member does. One from the body always cancels the group.
  on_exception member_throws = on_exception::cancel_group;

  /// When the group is cancelled from outside, the body stops at once and the members get this
  /// long to finish by themselves.
  delay grace = clock::duration::zero();

  /// How many members may have started and not finished. The others wait, in order; to hold back
  /// the task that spawns them as well, let it await `fewer_than`.
  std::size_t limit = SIZE_MAX;
};

/// For a number of concurrent tasks that is not known in advance. `with_group` makes one, and does
/// not finish before every member has, so members may borrow whatever lives outside that call.
/// They must not borrow the body's own locals, which end with the body.
///
/// The body and the members may call these functions, from any worker.
class task_group : detail::timed_join {
  /// Waiting takes this lock inside a strand's, so it cannot be `members_lock_`.
  struct head_count : detail::waiter_list {
    head_count() noexcept : waiter_list(order::any) {}

    std::size_t members = 0;
    mutable std::size_t highest_awaited = 0;  ///< Spares asking the waiters above it.
  };

  struct room_request {
    using state = head_count;
    static constexpr const char* purpose = "room in a group";

    bool is_possible(const state& now, bool /*first_in_line*/) const noexcept {
      if (now.members >= count) now.highest_awaited = std::max(now.highest_awaited, count);
      return now.members < count;
    }
    void perform(state& /*unchanged*/) const noexcept {}
    void outcome(state& /*unchanged*/) const noexcept {}

    std::size_t count;
  };

 public:
  /// Starts `work` as a member. If the group is cancelled, it runs until its first await.
  template <runnable Work>
  void spawn(priority rank, Work work) {
    static_assert(std::is_void_v<value_of<Work>>,
                  "a group has nowhere to put a value: let the member store it, or use when_all");
    add(rank, as_task(std::move(work)));
  }

  /// The same with the calling task's priority.
  template <runnable Work>
  void spawn(Work work) {
    spawn(detail::current_rank(), std::move(work));
  }

  /// Cancels the members, present and future, but not the body.
  void cancel() noexcept;

  /// The members that have not finished.
  std::size_t size() const noexcept;

  /// Waits until there are fewer than `count` members. It reserves no place, so several tasks that
  /// spawn should share a `semaphore` instead. Cancelling it unwinds the task at once.
  auto fewer_than(std::size_t count) noexcept { return detail::queued<room_request>(size_, count); }

 protected:
  explicit task_group(group_options options);
  ~task_group() = default;

  template <class T>
  bool start(detail::promise_base& parent, task<T>& body, detail::slot<T>& value) noexcept {
    home_ = detail::this_thread.self;
    detail::promise_base* child = &adopt(body, *this, body_, value);
    defer_all({&child, 1}, parent);
    return park(parent);
  }

  using join::rethrow_if_failed;

  group_options options_;

 private:
  class member;

  void add(priority rank, task<> work);
  void count_departure() noexcept;
  void launch(detail::job& admitted) noexcept;
  detail::step remove(member& ended, detail::ending how) noexcept;

  void describe(detail::wait_report& report) final;
  void cancel_children() noexcept final;
  void on_parent_cancelled() noexcept final;
  void on_child_ended(detail::ending how) noexcept final;
  bool parent_unwinds() noexcept final;

  detail::strand body_;
  detail::worker* home_ = nullptr;
  mutable head_count size_;

  // Cancelling takes a member's strand lock inside this lock.
  detail::biased_lock members_lock_;
  detail::intrusive_list<detail::root> members_;
  detail::job_list over_limit_;
  std::size_t started_ = 0;
  bool cancelled_ = false;
  bool member_was_cancelled_ = false;
};

namespace detail {

template <class Body>
class [[nodiscard("co_await it")]] group_awaiter final : public task_group,
                                                         public native_awaitable {
  using value_type = awaited_type<std::invoke_result_t<Body&, task_group&>>;

 public:
  group_awaiter(group_options options, Body body) : task_group(options), run_(std::move(body)) {}

  /// Only before it is awaited.
  group_awaiter(group_awaiter&& other) noexcept(std::is_nothrow_move_constructible_v<Body>)
      : group_awaiter(other.options_, std::move(other.run_)) {}

  bool await_ready() const noexcept { return false; }

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) {
    // The call happens inside a task, so that whatever it throws is joined like anything else.
    task<value_type> body = as_task([this] { return run_(static_cast<task_group&>(*this)); });
    return start(parent.promise(), body, value_);
  }

  value_type await_resume() {
    rethrow_if_failed();
    return value_.take();
  }

 private:
  Body run_;
  [[no_unique_address]] slot<value_type> value_;
};

}  // namespace detail

/// Runs the coroutine `body(group)`, waits for the group's members, and yields the body's value.
/// Cancelling it cancels the body and the members, and waits for them. Throws
/// `std::invalid_argument` if the limit is zero.
template <std::invocable<task_group&> Body>
detail::group_awaiter<Body> with_group(group_options options, Body body) {
  return {options, std::move(body)};
}

template <std::invocable<task_group&> Body>
detail::group_awaiter<Body> with_group(Body body) {
  return {{}, std::move(body)};
}

}  // namespace ringlet
