#pragma once

#include <ringlet/detail/operation.hpp>
#include <ringlet/detail/root.hpp>
#include <ringlet/task.hpp>

#include <atomic>
#include <cstdint>
#include <exception>

namespace ringlet::detail {

class scheduler;
class task_registry;

/// Who waits for a spawned task.
class joiner {
 public:
  virtual void task_finished() noexcept = 0;

 protected:
  ~joiner() = default;
};

/// What a spawned task and its handle share. Whichever lets go last deletes it. The outcome is
/// written before `state_` becomes `finished`, and read only after that.
class spawned_base : public root {
 public:
  /// On a worker.
  void launch_here() noexcept;

  /// On any thread. If the runtime is shutting down, deletes this and throws.
  void launch_on(scheduler& target);

  bool is_finished() const noexcept { return state_.load(std::memory_order_acquire) == finished; }
  void block_until_finished() noexcept;
  void abandon() noexcept;

  // Once it has finished.
  bool was_cancelled() const noexcept { return strand_.is_valueless(); }
  void rethrow_if_failed() {
    if (exception_) rethrow(std::exchange(exception_, nullptr));
  }

 protected:
  using root::root;
  virtual ~spawned_base();

  // One after the other, to keep a task that waits small.
  union {
    promise_base* task_;             ///< Until it starts.
    task_registry* registry_;        ///< Until it ends.
    std::exception_ptr* exception_;  ///< Null unless it threw.
  };

 private:
  friend class join_operation;

  /// `state_` is one of these, or the address of a joiner.
  enum : std::uint8_t { running, finished, abandoned };

  /// False if it has finished.
  bool add_joiner(joiner& waiting) noexcept;
  bool remove_joiner(joiner& waiting) noexcept;

  void run() noexcept final;
  void describe_queued(wait_report& report) final;
  step child_ended(ending how, strand& child) noexcept final;

  std::atomic<std::uintptr_t> state_{running};
};

template <class T>
class spawned final : public spawned_base {
 public:
  spawned(priority rank, task<T> work) noexcept : spawned_base(rank) {
    task_ = &adopt(work, *this, strand_, value);
  }

  [[no_unique_address]] slot<T> value;
};

template <runnable Work>
spawned<value_of<Work>>* make_spawned(priority rank, Work work) {
  return new spawned(rank, as_task(std::move(work)));
}

class join_operation : public operation, joiner {
 public:
  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) noexcept {
    return !(target_->is_finished() && may_go_on(task.promise())) && begin(task.promise());
  }

 protected:
  join_operation(spawned_base& target, bool stopping) noexcept
      : target_(&target), stopping_(stopping) {}
  ~join_operation() = default;

 private:
  bool must_start_although_cancelled() noexcept final;
  status advance(bool cancelled) noexcept final;
  void interrupt() noexcept final;
  void on_killed() noexcept final { interrupt(); }
  void describe_wait(wait_report& report) const final { report.waits_for("a spawned task"); }
  void task_finished() noexcept final { wake(); }

  spawned_base* target_;
  bool stopping_;
  bool began_cancelled_ = false;
};

}  // namespace ringlet::detail
