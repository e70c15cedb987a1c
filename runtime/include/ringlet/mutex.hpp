#pragma once

#include <ringlet/semaphore.hpp>

#include <cstddef>
#include <cstdint>

namespace ringlet {

/// Guards something that a task uses across an await, where a `std::mutex` would hold up a worker
/// and be unlocked by the wrong thread. Waiting tasks get it in order, and no newcomer overtakes
/// them. It is not recursive. Any thread may use it.
class mutex {
 public:
  /// Yields a `permit`, whose end unlocks. Cancelling it leaves the lock to the others.
  auto lock() noexcept { return turn_.acquire(); }

  /// The permit is empty if `lock` would have to wait.
  permit try_lock() noexcept { return turn_.try_acquire(); }

 private:
  semaphore turn_{1};
};

/// A `mutex` that readers can hold together. A reader that comes after a waiting writer waits too,
/// so neither kind starves.
class shared_mutex {
 public:
  /// Each yields a `permit`, whose end unlocks. Cancelling it leaves the lock to the others.
  auto lock() noexcept { return seats_.acquire(every_seat); }
  auto lock_shared() noexcept { return seats_.acquire(); }

  permit try_lock() noexcept { return seats_.try_acquire(every_seat); }
  permit try_lock_shared() noexcept { return seats_.try_acquire(); }

 private:
  static constexpr std::size_t every_seat = SIZE_MAX;

  semaphore seats_{every_seat};
};

}  // namespace ringlet
