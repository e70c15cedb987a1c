#pragma once

#include <ringlet/detail/borrowed.hpp>
#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/waiter_list.hpp>
#include <ringlet/error.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace ringlet::detail {

enum class side : std::uint8_t { sending, receiving };

/// What the ends of a channel of any kind share. It is made with one handle for each side.
class channel_base : public waiter_list {
 public:
  void close() noexcept {
    if (closed()) return;
    const guard held(*this);
    mark_closed();
  }

  /// If so, whoever closed it has left, and the caller may destroy it.
  bool is_closed() noexcept {
    const biased_guard held = lock_quietly();
    return closed();
  }

  /// Acquires what was done before the close.
  bool closed() const noexcept { return closed_.load(std::memory_order_acquire); }

  /// Under the lock.
  void mark_closed() noexcept { closed_.store(true, std::memory_order_release); }

  /// The side's last handle is gone.
  void on_deserted(side /*which*/) noexcept { close(); }

  /// Whether a handle of one side can make one for the other.
  static constexpr bool sides_can_return = false;

 private:
  template <class State, side Side>
  friend class channel_end;

  std::atomic<bool> closed_{false};
  std::array<std::atomic<std::size_t>, 2> handles_{1, 1};
  std::atomic<int> sides_{2};
};

/// Throws `std::invalid_argument` unless it is from 1 to 2^32.
std::size_t checked_capacity(std::size_t capacity);

/// A counted handle to one side of a `State`, which is derived from `channel_base`.
template <class State, side Side>
class channel_end {
 public:
  channel_end() = default;

  /// Takes over a count.
  explicit channel_end(State& counted) noexcept : state_(&counted) {}

  channel_end(const channel_end& other) noexcept : state_(other.state_) {
    if (state_) handles().fetch_add(1, std::memory_order_relaxed);
  }
  channel_end(channel_end&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  channel_end& operator=(channel_end other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }

  ~channel_end() {
    if (!state_ || !drop_last(handles())) return;
    state_->on_deserted(Side);
    if (drop_last(state_->sides_)) delete state_;
  }

  /// One more handle, while the caller has one for this side, or for either if `sides_can_return`.
  static channel_end share(State& shared) noexcept {
    channel_end added(shared);
    if (added.handles().fetch_add(1, std::memory_order_relaxed) == 0) ++shared.sides_;
    return added;
  }

  State& operator*() const noexcept {
    if (!state_) [[unlikely]]
      misuse("a sender or receiver is empty: it was moved, or never given a channel");
    return *state_;
  }
  State* operator->() const noexcept { return &**this; }

 private:
  /// Each holder releases what it did, and the last one acquires it all. A count that nobody else
  /// can raise needs no locked instruction.
  template <class Count>
  static bool drop_last(std::atomic<Count>& count) noexcept {
    if (State::sides_can_return || count.load(std::memory_order_acquire) != 1)
      return count.fetch_sub(1, std::memory_order_acq_rel) == 1;
    count.store(0, std::memory_order_relaxed);
    return true;
  }

  std::atomic<std::size_t>& handles() const noexcept {
    return state_->handles_[static_cast<std::size_t>(Side)];
  }

  State* state_ = nullptr;
};

/// The outcome of an operation that need not wait, or else the error `otherwise`.
template <class Request>
[[gnu::always_inline]] inline auto outcome_now(queued<Request>&& operation, errc otherwise)
    -> decltype(operation.await_resume()) {
  if (!operation.try_now()) return otherwise;
  return operation.await_resume();
}

template <class Request>
[[gnu::always_inline]] inline auto outcome_now(borrowed<queued<Request>> operation,
                                               errc otherwise) {
  return outcome_now(unwrap(operation), otherwise);
}

}  // namespace ringlet::detail
