#pragma once

#include <ringlet/detail/borrowed.hpp>
#include <ringlet/detail/foreign.hpp>
#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/promise.hpp>

#include <concepts>
#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

namespace ringlet {

template <class T = void>
class RINGLET_IN_REGISTER task;

namespace detail {

/// The promise of any coroutine that may await the runtime.
struct awaiting_promise : promise_base {
  template <class Awaitable>
  [[gnu::always_inline]] decltype(auto) await_transform(
      Awaitable&& source, std::source_location here = std::source_location::current()) noexcept {
    if constexpr (requires { source.fork_from(*this, here); }) {
      return source.fork_from(*this, here);
    } else if constexpr (std::is_base_of_v<native_awaitable, std::remove_cvref_t<Awaitable>>) {
      arrive_at(here);
      return std::forward<Awaitable>(source);
    } else if constexpr (awaitable<Awaitable>) {
      arrive_at(here);
      return foreign_awaiter<Awaitable>(std::forward<Awaitable>(source));
    } else {
      static_assert(awaitable<Awaitable>, "the operand of co_await is no task or other awaitable");
      return std::suspend_never();
    }
  }

  template <class Work>
  [[gnu::always_inline]] auto await_transform(
      borrowed<Work> source, std::source_location here = std::source_location::current()) noexcept {
    return await_transform(unwrap(source), here);
  }

 private:
  [[gnu::always_inline]] void arrive_at(std::source_location here) noexcept {
    set_position(here);
    this_thread.last_await.store(here, std::memory_order_relaxed);
  }
};

/// The promise of a coroutine that has something to give. The others are a word smaller.
struct giving_promise : awaiting_promise {
  void* destination;
};

/// Says where the value of a task that has not started goes.
template <class T>
[[gnu::always_inline]] inline void direct_value(promise_base& task, slot<T>& value) noexcept {
  if constexpr (!std::is_void_v<T>) static_cast<giving_promise&>(task).destination = &value;
}

template <class T>
struct returning : giving_promise {
  template <std::convertible_to<T> From = T>
  void return_value(From&& value) {
    static_cast<slot<T>*>(destination)->put(std::forward<From>(value));
  }
};

template <>
struct returning<void> : awaiting_promise {
  /// The store that it saves on a destination notes its start. Forking is limited by stores.
  [[gnu::always_inline]] std::suspend_always initial_suspend(
      std::source_location start = std::source_location::current()) noexcept {
    set_position(start);
    return {};
  }

  void return_void() const noexcept {}
};

template <class T>
struct promise : returning<T> {
  promise() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero it.

  task<T> get_return_object() noexcept { return task<T>(*this); }
};

/// Takes the frame out of `work`. The caller must start it or destroy it.
template <class T>
[[gnu::always_inline]] inline promise_base& release(task<T>& work) noexcept {
  if (!work.frame_) [[unlikely]]
    misuse("a task was awaited twice, or after a move: call its function again for a new one");
  return *std::exchange(work.frame_, nullptr);
}

/// Like `release`, and says where the task's value and the news of its end go.
template <class T>
[[gnu::always_inline]] inline promise_base& adopt(task<T>& work, sink& owner, strand& runs_in,
                                                  slot<T>& value) noexcept {
  promise_base& child = release(work);
  child.link(owner, runs_in);
  direct_value(child, value);
  if constexpr (!std::is_void_v<T>) child.set_position({});
  return child;
}

/// Runs one child in place of its parent, like a function call.
class call : public sink, public native_awaitable {
 public:
  bool await_ready() const noexcept { return false; }

 protected:
  ~call() = default;

  void return_to(promise_base& parent) noexcept { parent_ = &parent; }

  /// What `await_suspend` returns.
  [[gnu::always_inline]] bool start(promise_base& parent, promise_base& child) noexcept {
    return_to(parent);
    return start(child);
  }

  /// The same after `return_to`.
  [[gnu::always_inline]] bool start(promise_base& child) noexcept {
    if (stack_is_deep()) [[unlikely]]
      return start_later(child);
    child.resume();
    if (this_thread.last_ending == ending::returned) [[likely]]
      return false;
    // After a suspension another thread may have finished the parent: `this` could be gone.
    return this_thread.last_ending == ending::suspended || child_failed();
  }

  /// The same, but leaves the child to the scheduler.
  static bool start_later(promise_base& child) noexcept {
    defer(child);
    return stay_suspended();
  }

  void rethrow_if_failed() const {
    if (exception_) [[unlikely]]
      std::rethrow_exception(exception_);
  }

  step child_ended(ending how, strand& child) noexcept override;
  const promise_base* caller() const noexcept final { return parent_; }

 private:
  bool child_failed() noexcept;

  promise_base* parent_ = nullptr;
  std::exception_ptr exception_;
};

template <class T>
class task_awaiter final : public call {
 public:
  explicit task_awaiter(task<T>& work) noexcept : work_(work) {}

  template <std::derived_from<promise_base> Promise>
  [[gnu::always_inline]] bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    return start(parent.promise(), adopt(work_, *this, parent.promise().runs_in(), value_));
  }

  T await_resume() {
    rethrow_if_failed();
    return value_.take();
  }

 private:
  task<T>& work_;
  [[no_unique_address]] slot<T> value_;
};

}  // namespace detail

/// The return type of a coroutine that runs on ringlet. Calling the function runs nothing: the task
/// starts when it is awaited, or given to `when_all`, a group, `spawn` or `block_on`.
///
/// Awaiting a task is like calling a function: it yields the value or throws the exception. When
/// the task is cancelled, it unwinds at its next await of the runtime, and so does whoever awaits
/// it. Destructors run, but no `catch` block does.
template <class T>
class [[nodiscard("co_await it")]] RINGLET_IN_REGISTER task : public detail::native_awaitable {
  static_assert(!std::is_reference_v<T>, "return a pointer or a std::reference_wrapper instead");

 public:
  using promise_type = detail::promise<T>;
  using value_type = T;

  task(const task&) = delete;  // A task runs once: pass it on with std::move.
  task(task&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  task& operator=(task other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  [[gnu::always_inline]] ~task() {
    if (frame_) frame_->discard();
  }

  detail::task_awaiter<T> operator co_await() noexcept { return detail::task_awaiter<T>(*this); }

 private:
  friend promise_type;
  friend detail::promise_base& detail::release<T>(task&) noexcept;

  explicit task(detail::promise_base& frame) noexcept : frame_(&frame) {}

  detail::promise_base* frame_;
};

namespace detail {

template <class Awaitable, class... Kept>
task<awaited_type<Awaitable>> await_in_task(Awaitable work, Kept... /*until_the_end*/) {
  co_return co_await std::move(work);
}

}  // namespace detail

/// What combinators accept: a task, any other awaitable, or a function without parameters that
/// returns one. A function is kept, with its captures, for as long as its task lives.
template <class T>
concept runnable = detail::awaitable<T> || detail::awaitable<std::invoke_result_t<T&>>;

template <class T>
[[gnu::always_inline]] inline task<T> as_task(task<T> work) noexcept {
  return work;
}

template <detail::awaitable Awaitable>
task<detail::awaited_type<Awaitable>> as_task(Awaitable work) {
  if constexpr (requires { work.keep_alive(); }) {
    auto kept = work.keep_alive();
    return detail::await_in_task(std::move(work), std::move(kept));
  } else {
    return detail::await_in_task(std::move(work));
  }
}

template <class Function>
  requires detail::awaitable<std::invoke_result_t<Function&>>
task<detail::awaited_type<std::invoke_result_t<Function&>>> as_task(Function work) {
  static_assert(!detail::is_borrowed<std::invoke_result_t<Function&>>,
                "what this function returns refers to an argument that may be gone by then: await "
                "it in the expression that makes it");
  co_return co_await work();
}

/// The type of the value that running a `T` yields.
template <runnable T>
using value_of = typename decltype(as_task(std::declval<T>()))::value_type;

}  // namespace ringlet
