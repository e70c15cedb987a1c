#include "driver/uring.hpp"

#include <ringlet/log.hpp>

#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace ringlet::detail {
namespace {

// Linux 6.15, and newer than the oldest liburing that we support.
constexpr unsigned feature_no_iowait = 1U << 17;
constexpr unsigned enter_no_iowait = 1U << 7;

/// Receives outnumber submissions, and an overflow ends every one that it touches.
constexpr unsigned completions_per_entry = 16;

/// A new ring may be mapped where an old one was. The kernel orders the two, but liburing maps by
/// raw system calls, and a race detector learns of that order only through this.
std::atomic<unsigned> rings_closed{0};

/// Linux 5.19 accepts our flags already. This operation came with 6.1.
bool is_linux_6_1_or_later(io_uring& ring) {
  io_uring_probe* probe = io_uring_get_probe_ring(&ring);
  const bool supported = probe && io_uring_opcode_supported(probe, IORING_OP_SENDMSG_ZC);
  io_uring_free_probe(probe);
  return supported;
}

const char* likely_cause(int error) {
  switch (error) {
    case EPERM:
      return " (a seccomp profile, such as Docker's, or kernel.io_uring_disabled forbids io_uring)";
    case ENOSYS:
    case EINVAL:
      return " (it needs Linux 6.1 or later, built with io_uring)";
    case ENOMEM:
      return " (raise the locked-memory limit, RLIMIT_MEMLOCK or ulimit -l)";
    default:
      return "";
  }
}

}  // namespace

void throw_setup_error(int error, const char* what) {
  throw std::system_error(error, std::system_category(),
                          fmt::format("cannot set up {}{}", what, likely_cause(error)));
}

uring::uring(unsigned entries, unsigned setup_flags, bool optional_features) {
  io_uring_params params{};
  params.flags = setup_flags | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE | IORING_SETUP_CLAMP;
  params.cq_entries = entries * completions_per_entry;
  if (const int error = io_uring_queue_init_params(entries, &ring_, &params); error < 0)
    throw_setup_error(-error, "an io_uring");
  static_cast<void>(rings_closed.load(std::memory_order_acquire));
  if (!is_linux_6_1_or_later(ring_)) {
    io_uring_queue_exit(&ring_);
    throw_setup_error(ENOSYS, "an io_uring");
  }

  // An idle server is not waiting for a disk, and should not look as if it were.
  if (optional_features && (params.features & feature_no_iowait)) wait_flags_ = enter_no_iowait;
}

uring::~uring() {
  rings_closed.fetch_add(1, std::memory_order_release);
  io_uring_queue_exit(&ring_);
}

io_uring_sqe* uring::free_slot() noexcept {
  io_uring_sq& queue = ring_.sq;
  // Acquires the slots that the kernel has finished reading, perhaps for another thread.
  if (queue.sqe_tail - __atomic_load_n(queue.khead, __ATOMIC_ACQUIRE) == queue.ring_entries)
    return nullptr;
  return &queue.sqes[queue.sqe_tail++ & queue.ring_mask];
}

io_uring_sqe& uring::next_entry() noexcept {
  queued_.store(queued_.load(relaxed) + 1, relaxed);
  io_uring_sqe* slot = backlog_.empty() ? free_slot() : nullptr;
  if (!slot) return backlog_.emplace_back();
  return *slot = {};
}

unsigned uring::publish() noexcept {
  for (io_uring_sqe* slot = nullptr; !backlog_.empty() && (slot = free_slot());) {
    *slot = backlog_.front();
    backlog_.pop_front();
  }
  // Releases the entries to the kernel, which another thread may be in.
  __atomic_store_n(ring_.sq.ktail, ring_.sq.sqe_tail, __ATOMIC_RELEASE);
  return ring_.sq.sqe_tail - read(ring_.sq.khead);
}

void uring::flush(spin_lock& lock, std::optional<clock::duration> limit) noexcept {
  for (bool more = true; more;) {
    lock.lock();
    const unsigned entries = publish();
    more = !backlog_.empty();
    lock.unlock();
    enter(entries, more ? std::nullopt : limit);
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the kernel's side.
void uring::enter(unsigned entries, std::optional<clock::duration> limit) noexcept {
  __kernel_timespec timeout{};
  io_uring_getevents_arg argument{};
  if (limit && *limit != clock::duration::max()) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(*limit);
    timeout = {.tv_sec = seconds.count(), .tv_nsec = (*limit - seconds).count()};
    argument.ts = reinterpret_cast<std::uintptr_t>(&timeout);
  }
  const int outcome = io_uring_enter2(ring_.ring_fd, entries, limit ? 1 : 0,
                                      IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG | wait_flags_,
                                      reinterpret_cast<sigset_t*>(&argument), sizeof argument);
  // After these, whatever was not submitted is still queued, and the next call takes it.
  if (outcome >= 0 || outcome == -ETIME || outcome == -EINTR || outcome == -EAGAIN ||
      outcome == -EBUSY || outcome == -ENOMEM)
    return;
  // The kernel holds pointers into tasks that can no longer be told.
  report("io_uring_enter failed: " + std::system_category().message(-outcome));
  std::abort();
}

}  // namespace ringlet::detail
