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
  bool was_cancelled() const noexcept { return was_cancelled_; }
  void rethrow_if_failed() {
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  }

 protected:
  virtual ~spawned_base();

 private:
  friend class join_operation;

  /// `state_` is one of these, or the address of a joiner.
  enum : std::uint8_t { running, finished, abandoned };

  /// False if it has finished.
  bool add_joiner(joiner& waiting) noexcept;
  bool remove_joiner(joiner& waiting) noexcept;

  step child_ended(ending how, strand& child) noexcept final;

  std::atomic<std::uintptr_t> state_{running};
  task_registry* registry_ = nullptr;
  std::exception_ptr exception_;
  bool was_cancelled_ = false;
};

template <class T>
class spawned final : public spawned_base {
 public:
  explicit spawned(task<T> work) noexcept { task_ = &adopt(work, *this, strand_, value); }

  [[no_unique_address]] slot<T> value;
};

class join_operation : public operation, joiner {
 protected:
  join_operation(spawned_base& target, bool stopping) noexcept
      : target_(&target), stopping_(stopping) {}
  ~join_operation() = default;

 private:
  bool must_start_although_cancelled() noexcept final;
  status advance(bool cancelled) noexcept final;
  void interrupt() noexcept final;
  void task_finished() noexcept final { wake(); }

  spawned_base* target_;
  bool stopping_;
  bool began_cancelled_ = false;
};

}  // namespace ringlet::detail
