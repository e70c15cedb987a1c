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
  template <class T>
  bool start_all(promise_base& parent, std::span<task<T>> tasks, slot<T>* values) noexcept {
    std::array<promise_base*, most> children;
    for (std::size_t i = 0; i < tasks.size(); ++i)
      children[i] = &adopt(tasks[i], *this, strands_[i], values[i]);
    return start(parent, {children.data(), tasks.size()});
  }

  std::size_t size() const noexcept { return count_; }

 private:
  bool start(promise_base& parent, std::span<promise_base* const> children) noexcept;
  void describe(wait_report& report) final;
  void cancel_children() noexcept final;

  std::array<strand, most> strands_;
  std::size_t count_;
};

template <class T>
class batch_awaiter final : public batch_join {
 public:
  batch_awaiter(std::span<task<T>> tasks, slot<T>* values) noexcept
      : batch_join(tasks.size()), tasks_(tasks), values_(values) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) noexcept {
    return start_all<T>(parent.promise(), tasks_, values_);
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

/// Owns the tasks and their values. A long range is one child, which divides it.
template <class T>
class [[nodiscard("co_await it")]] range_awaiter final : public batch_join {
 public:
  explicit range_awaiter(std::vector<task<T>> tasks)
      : batch_join(tasks.size() <= most ? tasks.size() : 1),
        tasks_(std::move(tasks)),
        values_(tasks_.size()) {}

  /// Only before it is awaited.
  range_awaiter(range_awaiter&& other) noexcept
      : batch_join(other.size()),
        tasks_(std::move(other.tasks_)),
        values_(std::move(other.values_)) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> parent) {
    if (tasks_.size() <= most) return start_all<T>(parent.promise(), tasks_, values_.slots());
    task<> whole = run_in_batches<T>(tasks_, values_.slots());
    slot<void> nothing;
    return start_all<void>(parent.promise(), {&whole, 1}, &nothing);
  }

  auto await_resume() {
    rethrow_if_failed();
    return values_.take();
  }

 private:
  std::vector<task<T>> tasks_;
  value_store<T> values_;
};

}  // namespace detail

/// `when_all` for any number of tasks. Yields a `std::vector` of the values in their order, or
/// nothing if they are `void`. Exceptions and cancelling work as they do there.
template <class T>
auto when_all(std::vector<task<T>>&& tasks) {
  return detail::range_awaiter(std::move(tasks));
}

/// The same for any range of work, whose elements are moved from at the call.
template <class Range, runnable Work = std::iter_value_t<std::ranges::iterator_t<Range>>>
auto when_all(Range&& range) {
  std::vector<task<value_of<Work>>> tasks;
  if constexpr (std::ranges::sized_range<Range>) tasks.reserve(std::ranges::size(range));
  for (auto&& each : range) tasks.push_back(as_task(std::move(each)));
  return detail::range_awaiter(std::move(tasks));
}

}  // namespace ringlet
