#pragma once

#include <ringlet/task.hpp>

#include <initializer_list>
#include <memory>

namespace ringlet {

namespace detail {
class signal_source;
}  // namespace detail

/// Turns signals into something to await, in place of their usual effect.
///
/// It catches them from its construction on, whichever thread they arrive at, and the last set for
/// a signal restores the earlier handling. Every set hears of each of its signals. A signal that is
/// raised again before it was taken counts once. A process can have 64 sets at a time.
class signal_set {
 public:
  /// Throws `std::system_error` if one of the signals cannot be caught.
  signal_set(std::initializer_list<int> numbers);
  signal_set(signal_set&& other) noexcept;
  signal_set& operator=(signal_set&& other) noexcept;
  ~signal_set();

  /// Yields the number of the next signal. Cancelling it leaves the signal for the next call.
  task<int> next();

 private:
  std::unique_ptr<detail::signal_source> source_;
};

}  // namespace ringlet
