// `std::atomic::wait` spins and yields before it sleeps, which an idle worker must not.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

namespace ringlet::detail {

/// Sleeps if `word` holds `expected`. It may return early.
template <class Word>
void futex_wait(std::atomic<Word>& word, Word expected) noexcept {
  static_assert(sizeof word == sizeof(int));
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, static_cast<int>(expected), nullptr);
}

template <class Word>
void futex_wait(std::atomic<Word>& word, Word expected, std::chrono::nanoseconds limit) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
  const timespec timeout{.tv_sec = seconds.count(), .tv_nsec = (limit - seconds).count()};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, static_cast<int>(expected), &timeout);
}

template <class Word>
void futex_wake(std::atomic<Word>& word) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace ringlet::detail
