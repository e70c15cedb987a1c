#pragma once

#include <ringlet/detail/borrowed.hpp>
#include <ringlet/detail/operation.hpp>
#include <ringlet/detail/slot.hpp>

#include <array>
#include <atomic>
#include <concepts>
#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace ringlet {

namespace detail {

/// One task's wait for several operations. They all advance under that task's strand lock, which
/// also guards this. Only `winner_` is touched without it: a channel claims it for a waiting
/// operation before it hands over an item.
class selection : public waiter, public native_awaitable, immovable {
 public:
  static constexpr std::size_t most_branches = 64;

  bool await_ready() const noexcept { return false; }

  bool claim_for(operation& branch) noexcept;
  void branch_woke(operation& branch) noexcept;

 protected:
  ~selection() = default;

  /// What `await_suspend` returns.
  bool begin(promise_base& task, std::span<operation* const> branches) noexcept;

  operation* winner() const noexcept { return winner_.load(std::memory_order_relaxed); }

 private:
  void interrupt() noexcept final;
  void describe(wait_report& report) final;
  void describe_queued(wait_report& report) final { report.suspends(*task_); }
  void run() noexcept final;
  void advance(std::size_t index, bool cancelled) noexcept;

  promise_base* task_ = nullptr;
  std::span<operation* const> branches_;
  std::uint64_t waiting_ = 0;  ///< A bit for each branch.
  std::atomic<operation*> winner_{nullptr};
  bool interrupted_ = false;
};

/// An operation that answers to a selection instead of to its task.
template <class Operation>
class branch final : public Operation {
 public:
  explicit branch(Operation&& source) : Operation(std::move(source)) {}

  selection* owner = nullptr;

 private:
  bool claim() noexcept override { return owner->claim_for(*this); }
  bool is_in_select() const noexcept override { return true; }
  void run() noexcept override { owner->branch_woke(*this); }
};

template <class... Operations>
class [[nodiscard("co_await it")]] select_awaiter final : public selection {
  using outcome = std::variant<non_void<decltype(std::declval<Operations&>().await_resume())>...>;

 public:
  explicit select_awaiter(Operations&&... operations) : branches_(std::move(operations)...) {}

  /// Only before it is awaited.
  select_awaiter(select_awaiter&& other) noexcept : branches_(std::move(other.branches_)) {}

  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) noexcept {
    std::apply(
        [this](auto&... each) {
          ((each.owner = this), ...);
          addresses_ = {&each...};
        },
        branches_);
    return begin(task.promise(), addresses_);
  }

  outcome await_resume() { return take<0>(); }

 private:
  template <std::size_t I>
  outcome take() {
    auto& candidate = std::get<I>(branches_);
    if constexpr (I + 1 < sizeof...(Operations)) {
      if (winner() != &candidate) return take<I + 1>();
    }
    if constexpr (std::is_void_v<decltype(candidate.await_resume())>) {
      candidate.await_resume();
      return outcome(std::in_place_index<I>);
    } else {
      return outcome(std::in_place_index<I>, candidate.await_resume());
    }
  }

  std::tuple<branch<Operations>...> branches_;
  std::array<operation*, sizeof...(Operations)> addresses_{};
};

}  // namespace detail

/// Waits until one of up to 64 operations can complete, and completes that one alone: the others
/// consume nothing and send nothing. Yields a `std::variant` whose index names the winner and that
/// holds what it yielded, or `std::monostate`. Among several that are ready, it picks at random.
///
/// It takes the operations of channels, locks, events and intervals, sleeps, and a socket's reads
/// and accepts. A losing `read_exact` may have written to its buffer, and so needs its own.
/// Cancelling it consumes nothing.
template <class... Operations>
auto select(Operations... operations) {
  constexpr bool can_withdraw = (detail::selectable<detail::unwrapped<Operations>> && ...);
  static_assert(can_withdraw,
                "select takes only operations that can be withdrawn: race tasks with when_any");
  static_assert(sizeof...(Operations) - 1 < detail::selection::most_branches,
                "select takes from 1 to 64 operations");
  if constexpr (can_withdraw) {
    using awaiter = detail::select_awaiter<detail::unwrapped<Operations>...>;
    return detail::wrapped_like<awaiter, Operations...>(detail::unwrap(operations)...);
  }
}

}  // namespace ringlet
