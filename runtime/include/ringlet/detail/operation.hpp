#pragma once

#include <ringlet/detail/scheduling.hpp>

#include <concepts>
#include <coroutine>
#include <cstdint>

namespace ringlet::detail {

/// The base of every awaitable that waits for something outside the task tree. It settles the race
/// between completion and cancellation once: `advance` and `interrupt` run under the strand's
/// lock, so never together, and the operation lives until `advance` says that it is over.
///
/// An operation can be moved until it is awaited.
class [[nodiscard]] operation : public waiter, public native_awaitable {
 public:
  bool await_ready() const noexcept { return false; }

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) noexcept {
    return begin(task.promise());
  }

  /// Has `advance` called again. Call it exactly once for each time that returned `waiting`.
  void wake() noexcept { schedule(*this, *home_); }

 protected:
  enum class status : std::uint8_t {
    waiting,
    done,       ///< There is a result. It is delivered even if the task has been cancelled.
    withdrawn,  ///< Cancelled, and nothing was consumed: the task unwinds.
  };

  ~operation() = default;

  /// Called at the await, unless the task is cancelled already, and after each wake-up.
  virtual status advance(bool cancelled) noexcept = 0;

  virtual void describe_wait(wait_report& report) const = 0;

  /// It is done, but a simulated crash keeps its task from taking the result.
  virtual void give_back() noexcept {}

  /// For an operation that has something to stop before its task may unwind.
  virtual bool must_start_although_cancelled() noexcept { return false; }

  /// A selectable operation calls this before it consumes anything, from any thread. False: another
  /// branch of its `select` has won, and it must withdraw.
  virtual bool claim() noexcept { return true; }
  virtual bool is_in_select() const noexcept { return false; }

  /// What `await_suspend` returns.
  bool begin(promise_base& task) noexcept;

  void run() noexcept override;
  bool is_awaited_by_a_task() const noexcept { return task_ != nullptr; }

 private:
  friend class selection;

  void attach(promise_base& task) noexcept;
  void describe(wait_report& report) final;
  void describe_queued(wait_report& report) final { report.suspends(*task_); }

  promise_base* task_ = nullptr;
  worker* home_ = nullptr;  ///< Null once it is done and only waits for its turn.
};

/// An operation that a `select` can withdraw without a trace.
template <class Operation>
concept selectable = Operation::selectable;

}  // namespace ringlet::detail
