#pragma once

#include <ringlet/detail/join.hpp>
#include <ringlet/task.hpp>

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace ringlet {

namespace detail {

/// Tasks that wait to be awaited together. Unlike its awaiter, it can be moved.
template <template <class...> class Awaiter, class... T>
class [[nodiscard("co_await it")]] task_pack {
 public:
  [[gnu::always_inline]] explicit task_pack(task<T>&&... tasks) noexcept
      : children_{&release(tasks)...} {}

  task_pack(task_pack&& other) noexcept : children_(std::exchange(other.children_, {})) {}

  [[gnu::always_inline]] ~task_pack() {
    if (!children_[0]) return;
    for (promise_base* child : children_) child->discard();
  }

  /// What a task awaits in its place. The children start here, before the parent suspends, so that
  /// the compiler can keep them in registers.
  [[gnu::always_inline]] Awaiter<T...> fork_from(promise_base& parent,
                                                 std::source_location here) noexcept {
    if (!children_[0]) misuse("a when_all or when_any was awaited twice: make a new one");
    return {std::exchange(children_, {}), parent, here};
  }

  /// Tells `value_of` the type.
  Awaiter<T...> operator co_await() {
    misuse("only a ringlet::task can await when_all or when_any");
  }

 private:
  std::array<promise_base*, sizeof...(T)> children_;
};

/// Names an object in a task's frame by the frame and an offset, which becomes a constant. Unlike a
/// pointer, that needs no register of its own while the children run.
template <class T>
class in_frame {
 public:
  [[gnu::always_inline]] in_frame(T& object, promise_base& task) noexcept
      : frame_(handle::from_promise(task).address()),
        offset_(reinterpret_cast<char*>(&object) - static_cast<char*>(frame_)) {}

  promise_base& task() const noexcept { return handle::from_address(frame_).promise(); }
  T* operator->() const noexcept {
    return reinterpret_cast<T*>(static_cast<char*>(frame_) + offset_);
  }

 private:
  using handle = std::coroutine_handle<promise_base>;

  void* frame_;
  std::ptrdiff_t offset_;
};

/// A join over the tasks of a pack.
template <class... T>
class pack_join : public fixed_join<sizeof...(T)> {
 public:
  bool await_ready() const noexcept {
    return __builtin_expect(this_thread.last_ending == ending::returned, 1);
  }

  template <std::derived_from<promise_base> Promise>
  [[gnu::always_inline]] bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    return park_slowly({*this, parent.promise()});
  }

 protected:
  using child_array = std::array<promise_base*, sizeof...(T)>;
  static constexpr std::index_sequence_for<T...> indices{};

  [[gnu::always_inline]] explicit pack_join(const child_array& children) noexcept {
    adopt_all(children, indices);
  }
  ~pack_join() = default;

  std::tuple<slot<T>...> values_;

 private:
  [[gnu::noinline, gnu::cold]] static bool park_slowly(in_frame<pack_join> self) noexcept {
    return self->park(self.task());
  }

  template <std::size_t... I>
  [[gnu::always_inline]] void adopt_all(const child_array& children,
                                        std::index_sequence<I...>) noexcept {
    (children[I]->template link_at<I>(*this, this->strands_[I]), ...);
    (direct_value(*children[I], std::get<I>(values_)), ...);
  }
};

template <class... T>
class all_awaiter final : public pack_join<T...> {
  using child_array = typename pack_join<T...>::child_array;

 public:
  [[gnu::always_inline]] all_awaiter(const child_array& children, promise_base& parent,
                                     std::source_location here) noexcept
      : pack_join<T...>(children) {
    const in_frame self(*this, parent);
    if (stack_is_deep() || !push_siblings(children)) [[unlikely]] {
      const child_array copy = children;
      start_slowly(self, copy);
    } else {
      run_from<0>(self, *children[0]);
    }
    // Unlike other awaits, a fork pays for its position only if it has to wait.
    if (!this->await_ready()) self.task().set_position(here);
  }

  [[gnu::always_inline]] auto await_resume() {
    this->rethrow_if_failed();
    if constexpr (!(std::is_void_v<T> && ...)) return take(this->indices);
  }

 private:
  static constexpr int count = sizeof...(T);

  [[gnu::always_inline]] static bool push_siblings(const child_array& children) noexcept {
    return this_thread.forks.try_push(std::span(children).template subspan<1>());
  }

  /// Runs the children one after another, for as long as each simply returns and none is stolen.
  template <std::size_t I>
  [[gnu::always_inline]] static void run_from(in_frame<all_awaiter> self,
                                              promise_base& child) noexcept {
    child.resume();
    if (this_thread.last_ending != ending::returned) [[unlikely]] {
      left_by<I>(self);
    } else if constexpr (I + 1 < count) {
      if (promise_base* next = this_thread.forks.try_reclaim()) [[likely]] {
        run_from<I + 1>(self, *next);
      } else {
        reclaim_slowly<I + 1>(self);
      }
    }
  }

  [[gnu::noinline, gnu::cold]] static void start_slowly(in_frame<all_awaiter> self,
                                                        const child_array& children) noexcept {
    if (!may_fork(self.task(), count)) {
      self->defer_all(children, self.task());
    } else {
      push_siblings(children);
      run_from<0>(self, *children[0]);
    }
  }

  template <std::size_t I>
  [[gnu::noinline, gnu::cold]] static void reclaim_slowly(in_frame<all_awaiter> self) noexcept {
    if (promise_base* next = this_thread.forks.finish_reclaim()) {
      run_from<I>(self, *next);
    } else {
      self->left_inline(I);
    }
  }

  template <std::size_t I>
  [[gnu::noinline, gnu::cold]] static void left_by(in_frame<all_awaiter> self) noexcept {
    self->left_inline_by(self->strands_[I], I);
  }

  template <std::size_t... I>
  [[gnu::always_inline]] std::tuple<non_void<T>...> take(std::index_sequence<I...>) {
    return std::tuple<non_void<T>...>(take_non_void(std::get<I>(this->values_))...);
  }
};

}  // namespace detail

/// Runs all of `work` concurrently, in parallel where workers are free, and yields a tuple of the
/// values, with `std::monostate` for `void`. If all are `void`, so is the outcome.
///
/// If one throws, the others are cancelled, and the exception arrives once they have stopped.
/// Cancelling it cancels every child. If they all finish regardless, the tuple is delivered;
/// otherwise the values that exist are destroyed, as the locals of an unwinding task are. To race
/// reads against a deadline, use `when_any` or a `timeout` inside each child.
template <runnable... Work>
  requires(sizeof...(Work) > 0)
[[gnu::always_inline]] inline auto when_all(Work... work) {
  using pack = detail::task_pack<detail::all_awaiter, value_of<Work>...>;
  return detail::wrapped_like<pack, Work...>(as_task(detail::unwrap(work))...);
}

}  // namespace ringlet
