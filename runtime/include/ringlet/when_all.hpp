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
class [[nodiscard]] task_pack : public native_awaitable {
 public:
  [[gnu::always_inline]] explicit task_pack(task<T>... tasks) noexcept
      : tasks_(std::move(tasks)...) {}

  [[gnu::always_inline]] Awaiter<T...> operator co_await() noexcept {
    return Awaiter<T...>(tasks_, std::index_sequence_for<T...>());
  }

 private:
  std::tuple<task<T>...> tasks_;
};

/// A join over the tasks of a pack.
template <class... T>
class pack_join : public fixed_join<sizeof...(T)> {
 public:
  template <std::size_t... I>
  [[gnu::always_inline]] pack_join(std::tuple<task<T>...>& tasks,
                                   std::index_sequence<I...>) noexcept
      : children_{&adopt(std::get<I>(tasks), *this, this->strands_[I], std::get<I>(values_))...} {}

  bool await_ready() const noexcept { return false; }

 protected:
  ~pack_join() = default;

  std::tuple<slot<T>...> values_;
  std::array<promise_base*, sizeof...(T)> children_;
};

template <class... T>
class all_awaiter final : public pack_join<T...> {
 public:
  using pack_join<T...>::pack_join;

  template <std::derived_from<promise_base> Promise>
  [[gnu::always_inline]] bool await_suspend(std::coroutine_handle<Promise> handle) noexcept {
    promise_base& parent = handle.promise();
    if (parent.runs_in->is_cancelled() || stack_is_deep() ||
        ((this_thread.forks_left -= count - 1) < 0 && !renew_forks(count - 1))) [[unlikely]]
      return this->park_deferring(this->children_, parent);
    for (std::size_t i = count - 1; i > 0; --i) this_thread.forks.push(this->children_[i]);
    return run_from<0>(parent);
  }

  [[gnu::always_inline]] auto await_resume() {
    this->rethrow_if_failed();
    if constexpr (!(std::is_void_v<T> && ...)) return take(std::index_sequence_for<T...>());
  }

 private:
  static constexpr int count = sizeof...(T);

  /// Runs the children one after another, for as long as each simply returns and none is stolen.
  template <std::size_t I>
  [[gnu::always_inline]] bool run_from(promise_base& parent) noexcept {
    this->children_[I]->resume();
    if (this_thread.last_ending != ending::returned) [[unlikely]]
      return this->park_after(*this->children_[I], this->strands_[I], parent, I);
    if constexpr (I + 1 == count) {
      return false;
    } else {
      if (!this_thread.forks.reclaim()) [[unlikely]]
        return this->park(parent, I + 1);
      return run_from<I + 1>(parent);
    }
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
/// otherwise the values that exist are destroyed, as the locals of an unwinding task are.
template <runnable... Work>
  requires(sizeof...(Work) > 0)
[[gnu::always_inline]] inline auto when_all(Work... work) {
  return detail::task_pack<detail::all_awaiter, value_of<Work>...>(as_task(std::move(work))...);
}

}  // namespace ringlet
