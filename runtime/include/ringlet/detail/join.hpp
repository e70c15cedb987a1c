#pragma once

#include <ringlet/detail/immovable.hpp>
#include <ringlet/detail/scheduling.hpp>
#include <ringlet/detail/timer.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>

namespace ringlet::detail {

/// A parent that waits for children on strands of their own: the common part of all combinators.
///
/// `holds_` counts the parent, until it has parked, and the children that have not ended. Whoever
/// drops the last hold continues the parent, and sees all that the others wrote. While every child
/// finishes inside its parent's call, nothing here is touched after construction.
class join : public sink, immovable {
 public:
  /// The child's frame is gone, and so is its hold when this returns.
  step child_ended(ending how, strand& child) noexcept final;

 protected:
  explicit join(std::uint32_t children) noexcept : holds_(children + 1) {}
  ~join() {}  // NOLINT(modernize-use-equals-default): the unions delete that.

  virtual void describe(wait_report& report) = 0;
  virtual void cancel_children() noexcept = 0;
  virtual void on_parent_cancelled() noexcept { cancel_children(); }

  /// By default a child that fails takes its siblings with it.
  virtual void on_child_ended(ending how) noexcept;

  /// Asked at the end, unless a child threw.
  virtual bool parent_unwinds() noexcept { return a_child_was_cancelled(); }

  /// The last hold is gone: says how the parent goes on.
  virtual step conclude() noexcept;

  // The parent calls one of these three when it cannot finish its children itself, and then parks.

  /// The first `ended` children returned inside the parent's call, unheard by the sink.
  void left_inline(std::uint16_t ended) noexcept;

  /// The same, and the next one, just resumed by the parent, did something other than return.
  void left_inline_by(strand& child, std::uint16_t ended_before) noexcept;

  /// Leaves all children to the scheduler, or destroys them if the parent is cancelled.
  void defer_all(std::span<promise_base* const> children, promise_base& parent) noexcept;

  /// Waits for the children. Returns what `await_suspend` must.
  bool park(promise_base& parent) noexcept;

  /// Only somebody who has a hold may add one.
  void add_hold() noexcept { holds_.fetch_add(1, std::memory_order_relaxed); }
  step drop_holds(std::uint32_t count) noexcept;

  /// Cancels the children, unless this was called before.
  void stop_children() noexcept;

  /// Takes the exception of the task that has just ended. The first is kept, others are reported.
  void keep_exception() noexcept;

  /// Every `await_resume` must call it, since nothing else destroys the exception.
  void rethrow_if_failed() {
    if (has(threw)) [[unlikely]]
      rethrow(exception_);
  }

  bool a_child_was_cancelled() const noexcept { return has(child_cancelled); }
  bool parent_is_cancelled() const noexcept { return relay_.parent->runs_in().is_cancelled(); }

 private:
  enum flag : std::uint8_t { threw = 1, child_cancelled = 2, stopping = 4 };

  /// Passes the parent's cancellation on. It does so as a job, so that a tree of any depth is
  /// cancelled without recursion. It also continues a parent whose last child had another priority.
  struct relay final : waiter {
    relay(join& for_owner, promise_base& of_parent) noexcept
        : owner(&for_owner), parent(&of_parent) {
      set_rank(current_rank());
    }
    void interrupt() noexcept override;
    void describe(wait_report& report) override;
    void run() noexcept override;

    join* owner;
    promise_base* parent;
    worker* home = this_thread.self;
  };

  bool has(flag wanted) const noexcept { return flags_.load(std::memory_order_relaxed) & wanted; }

  /// True for the first caller.
  bool raise(flag wanted) noexcept {
    return !(flags_.fetch_or(wanted, std::memory_order_relaxed) & wanted);
  }

  /// Saves an atomic operation where no other hold is left.
  bool drop_last_holds(std::uint32_t count) noexcept;
  void note(ending how, strand& child) noexcept;

  std::atomic<std::uint32_t> holds_;
  std::atomic<std::uint16_t> flags_{0};
  std::uint16_t ended_inline_ = 0;  ///< The parent's own.
  union {
    std::exception_ptr* exception_;  ///< Set with `threw`.
  };
  union {
    relay relay_;  ///< Exists once the parent parks.
  };
};

static_assert(sizeof(join) == promise_base::strands_offset);

/// A join with a number of children that the compiler knows.
template <std::size_t Count>
class fixed_join : public join {
 protected:
  fixed_join() noexcept : join(Count) {}
  ~fixed_join() = default;

  void describe(wait_report& report) final {
    for (strand& child : strands_) report.joins(child);
  }

  void cancel_children() noexcept final {
    for (strand& child : strands_) child.cancel();
  }

  std::array<strand, Count> strands_;
};

/// A join that can cancel its children at a deadline.
class timed_join : public join, job {
 protected:
  using join::join;
  ~timed_join() = default;

  /// At most once, by somebody who has a hold.
  void cancel_children_at(clock::time_point deadline) noexcept;

  /// Settled by the time that `parent_unwinds` is asked.
  bool deadline_passed() const noexcept { return deadline_passed_; }

 private:
  step conclude() noexcept final;
  void run() noexcept final;

  timer timer_;
  bool deadline_passed_ = false;

  /// If the timer fires, its job and the last hold meet here, and the second one concludes.
  std::atomic<bool> one_arrived_{false};
};

}  // namespace ringlet::detail
