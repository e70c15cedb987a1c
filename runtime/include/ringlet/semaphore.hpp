#pragma once

#include <ringlet/detail/waiter_list.hpp>

#include <cstddef>
#include <utility>

namespace ringlet {

class permit;

/// Limits how much of something is in use at once. Waiting tasks are served in order, and no
/// newcomer overtakes them, so a large request is not starved by small ones. Any thread may use it.
class semaphore : detail::waiter_list {
  struct request;
  friend detail::queued<request>;

 public:
  explicit semaphore(std::size_t units) noexcept : available_(units) {}

  /// Yields a `permit` for that many units. Cancelling it takes none.
  detail::queued<request> acquire(std::size_t units = 1) noexcept;

  /// The permit is empty if `acquire` would have to wait.
  permit try_acquire(std::size_t units = 1) noexcept;

  /// Adds units that no permit stands for.
  void release(std::size_t units = 1) noexcept {
    const guard held(*this);
    available_ += units;
  }

  std::size_t available() noexcept {
    const guard held(*this);
    return available_;
  }

 private:
  std::size_t available_;
};

/// Holds a lock, or units of a semaphore, until it is destroyed. It may be kept across awaits and
/// moved to another task or thread.
class [[nodiscard("keep it: its end unlocks")]] permit {
 public:
  permit() = default;
  permit(permit&& other) noexcept
      : units_(other.units_), source_(std::exchange(other.source_, nullptr)) {}
  permit& operator=(permit other) noexcept {
    std::swap(source_, other.source_);
    std::swap(units_, other.units_);
    return *this;
  }
  ~permit() { release(); }

  explicit operator bool() const noexcept { return source_ != nullptr; }

  /// Gives back early what it holds, if anything.
  void release() noexcept {
    if (source_) std::exchange(source_, nullptr)->release(units_);
  }

  /// Never gives it back.
  void forget() noexcept { source_ = nullptr; }

 private:
  friend semaphore;
  permit(semaphore& source, std::size_t units) noexcept : units_(units), source_(&source) {}

  std::size_t units_ = 0;
  semaphore* source_ = nullptr;
};

struct semaphore::request {
  using state = semaphore;
  static constexpr const char* purpose = "a lock or a semaphore";
  static constexpr bool takes_lock = true;

  bool is_possible(const semaphore& from, bool first_in_line) const noexcept {
    return first_in_line && from.available_ >= units;
  }
  void perform(semaphore& from) const noexcept { from.available_ -= units; }
  permit outcome(semaphore& from) const noexcept {
    // Or the compiler copies both with one wide load, which stalls on the two stores before it.
    std::size_t taken = units;
    asm("" : "+r"(taken));
    return {from, taken};
  }

  std::size_t units;
};

inline detail::queued<semaphore::request> semaphore::acquire(std::size_t units) noexcept {
  return detail::queued<request>(*this, units);
}

inline permit semaphore::try_acquire(std::size_t units) noexcept {
  auto attempt = acquire(units);
  return attempt.try_now() ? attempt.await_resume() : permit();
}

}  // namespace ringlet
