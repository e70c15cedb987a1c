#pragma once

#include <ringlet/when_all.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace ringlet {

namespace detail {

/// A join over a few children whose number is known only at run time.
class batch_join : public join, public native_awaitable {
 public:
  static constexpr std::size_t most = 16;

  bool await_ready() const noexcept { return count_ == 0; }
  void await_resume() { rethrow_if_failed(); }

 protected:
  explicit batch_join(std::size_t count) noexcept : join(count), count_(count) {}
  ~batch_join() = default;

  /// What `await_suspend` returns.
  bool start(promise_base& parent, std::span<promise_base* const> children) noexcept;

  std::array<strand, most> strands_;

 private:
  void describe(wait_report& report) final;
  void cancel_children() noexcept final;

  std::size_t count_;
};

template <class T>
class batch_awaiter final : public batch_join {
 public:
  batch_awaiter(std::span<task<T>> tasks, slot<T>* values) noexcept
      : batch_join(tasks.size()), tasks_(tasks), values_(values) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    std::array<promise_base*, most> children;
    for (std::size_t i = 0; i < tasks_.size(); ++i)
      children[i] = &adopt(tasks_[i], *this, strands_[i], values_[i]);
    return start(parent.promise(), {children.data(), tasks_.size()});
  }

 private:
  std::span<task<T>> tasks_;
  slot<T>* values_;
};

/// Halves a long range, so that a thief takes much of it at once.
template <class T>
task<> run_in_batches(std::span<task<T>> tasks, slot<T>* values) {
  if (tasks.size() <= batch_join::most) {
    co_await batch_awaiter<T>(tasks, values);
  } else {
    const std::size_t half = tasks.size() / 2;
    co_await when_all(run_in_batches(tasks.first(half), values),
                      run_in_batches(tasks.subspan(half), values + half));
  }
}

/// Where the tasks put their values, until all have.
template <class T>
class value_store {
 public:
  explicit value_store(std::size_t count) : slots_(count) {}
  slot<T>* slots() noexcept { return slots_.data(); }

  auto take() {
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(slots_.size());
      for (slot<T>& each : slots_) values.push_back(each.take());
      return values;
    }
  }

 private:
  std::vector<slot<T>> slots_;
};

/// The slot of a trivial type is just its storage, so the values go straight to their places.
template <class T>
  requires(std::is_trivially_copyable_v<T> && std::is_trivially_default_constructible_v<T> &&
           !std::same_as<T, bool>)
class value_store<T> {
 public:
  explicit value_store(std::size_t count) : values_(count) {}
  slot<T>* slots() noexcept { return reinterpret_cast<slot<T>*>(values_.data()); }
  std::vector<T> take() noexcept { return std::move(values_); }

 private:
  static_assert(sizeof(slot<T>) == sizeof(T));
  std::vector<T> values_;
};

template <class T>
task<decltype(std::declval<value_store<T>&>().take())> run_all(std::vector<task<T>> tasks) {
  value_store<T> values(tasks.size());
  if (tasks.size() <= batch_join::most) {
    co_await batch_awaiter<T>(tasks, values.slots());
  } else {
    co_await run_in_batches<T>(tasks, values.slots());
  }
  co_return values.take();
}

}  // namespace detail

/// `when_all` for any number of tasks. Yields a `std::vector` of the values in their order, or
/// nothing if they are `void`. Exceptions and cancelling work as they do there.
template <class T>
auto when_all(std::vector<task<T>>&& tasks) {
  return detail::run_all(std::move(tasks));
}

/// The same for any range of work, whose elements are moved from at the call.
template <class Range, runnable Work = std::iter_value_t<std::ranges::iterator_t<Range>>>
auto when_all(Range&& range) {
  std::vector<task<value_of<Work>>> tasks;
  if constexpr (std::ranges::sized_range<Range>) tasks.reserve(std::ranges::size(range));
  for (auto&& each : range) tasks.push_back(as_task(std::move(each)));
  return detail::run_all(std::move(tasks));
}

}  // namespace ringlet
