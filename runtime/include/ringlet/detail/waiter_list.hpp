// The waiting, and its race with cancellation, for every channel and lock.
#pragma once

#include <ringlet/detail/biased_lock.hpp>
#include <ringlet/detail/intrusive_list.hpp>
#include <ringlet/detail/operation.hpp>

#include <concepts>
#include <coroutine>
#include <cstdint>
#include <utility>

namespace ringlet::detail {

class queued_operation;

/// The base of some shared state: its lock, and the operations that wait for it to change.
///
/// Whoever changes the state carries out, before unlocking, the waiting operations that have become
/// possible. So an operation is either still in the list, where cancelling takes it out and nothing
/// has happened, or it is done and delivers its result. Nobody can overtake it in between.
///
/// It must outlive every await on it: an operation that is done may still be interrupted.
class waiter_list : immovable {
 public:
  /// Holds the lock, and serves the waiters when it lets go.
  class [[nodiscard]] guard : immovable {
   public:
    [[gnu::always_inline]] explicit guard(waiter_list& list) noexcept
        : list_(list), held_(list.lock_.lock()) {}

    [[gnu::always_inline]] ~guard() { list_.serve_and_unlock(held_); }

   private:
    waiter_list& list_;
    biased_lock::ticket held_;
  };

  enum class order : std::uint8_t {
    strict,  ///< A waiter that cannot go on holds up those behind it.
    any,     ///< Every waiter is asked each time.
  };

  explicit waiter_list(order serving = order::strict) noexcept : serving_(serving) {}
  ~waiter_list();

  /// Holds the lock for what can let no waiter go on.
  biased_guard lock_quietly() noexcept { return biased_guard(lock_); }

  /// Under the lock.
  bool has_waiters() const noexcept { return !waiters_.empty(); }

 private:
  friend queued_operation;
  template <class Request>
  friend class queued;

  [[gnu::always_inline]] void serve_and_unlock(biased_lock::ticket held) noexcept {
    if (waiters_.empty()) [[likely]] {
      held.unlock();
    } else {
      serve_waiters_and_unlock(held);
    }
  }
  void serve_waiters_and_unlock(biased_lock::ticket held) noexcept;

  biased_lock lock_;
  intrusive_list<queued_operation> waiters_;
  order serving_;
};

class queued_operation : public operation, public list_node<queued_operation> {
 public:
  static constexpr bool selectable = true;

 protected:
  explicit queued_operation(waiter_list& list) noexcept : list_(&list) {}
  ~queued_operation() = default;

  /// Under the lock. Carries the operation out if that is possible. True if it need wait no more.
  virtual bool attempt(bool first_in_line) noexcept = 0;

  virtual bool would_take_lock() noexcept { return false; }

  /// Makes the calling thread sleep until the operation is done.
  void block() noexcept;

  waiter_list* list_;  ///< Null once the operation is withdrawn.

 private:
  friend waiter_list;
  class thread_proxy;

  status advance(bool cancelled) noexcept final;
  void interrupt() noexcept final;
  bool attempt_or_queue() noexcept;
};

/// Makes a `Request` awaitable. That has a type `state`, derived from `waiter_list`, and:
/// - `is_possible(state, first_in_line)` and `perform(state)`, which run under the lock;
/// - `outcome(state)`, which runs afterwards, in the task;
/// - `purpose`, which says in a dump what the task waits for.
template <class Request>
class [[nodiscard("co_await it")]] queued : public queued_operation {
  using state = typename Request::state;

 public:
  template <class... Arguments>
  explicit queued(state& shared, Arguments&&... arguments)
      : queued_operation(shared), request_{std::forward<Arguments>(arguments)...} {}

  template <std::derived_from<promise_base> Promise>
  [[gnu::always_inline]] bool await_suspend(std::coroutine_handle<Promise> task) noexcept {
    if (may_go_on(task.promise()) && try_now()) [[likely]]
      return false;
    return begin(task.promise());
  }

  auto await_resume() { return request_.outcome(shared()); }

  /// A handle that keeps the state alive, for an await that comes later than this expression.
  auto keep_alive() const noexcept
    requires requires { typename Request::handle; }
  {
    return Request::handle::share(shared());
  }

  /// Like `co_await`, for a thread that is not a worker.
  auto get() && {
    block();
    return await_resume();
  }

  /// If true, `await_resume` has the outcome.
  [[gnu::always_inline]] bool try_now() noexcept {
    waiter_list& list = *list_;
    state& locked = shared();
    const biased_lock::ticket held = list.lock_.lock();
    if (!request_.is_possible(locked, !list.has_waiters())) [[unlikely]] {
      held.unlock();
      return false;
    }
    request_.perform(locked);
    list.serve_and_unlock(held);
    return true;
  }

 private:
  state& shared() const noexcept { return static_cast<state&>(*list_); }

  void describe_wait(wait_report& report) const final { report.waits_for(Request::purpose); }

  bool would_take_lock() noexcept final {
    if constexpr (requires { Request::takes_lock; }) {
      const biased_guard held = list_->lock_quietly();
      return request_.is_possible(shared(), !list_->has_waiters());
    }
    return false;
  }

  void give_back() noexcept final {
    if constexpr (requires { Request::takes_lock; }) await_resume().release();
  }

  bool attempt(bool first_in_line) noexcept final {
    if (!request_.is_possible(shared(), first_in_line)) return false;
    if (claim()) request_.perform(shared());
    return true;
  }

  [[no_unique_address]] Request request_;
};

/// A request that takes nothing, and waits until `(state.*Holds)()`.
template <class State, bool (State::*Holds)() const noexcept>
struct condition {
  using state = State;
  static constexpr const char* purpose = State::purpose;

  bool is_possible(const State& now, bool /*first_in_line*/) const noexcept {
    return (now.*Holds)();
  }
  void perform(State& /*unchanged*/) const noexcept {}
  void outcome(State& /*unchanged*/) const noexcept {}
};

}  // namespace ringlet::detail
