#include "driver/uring_driver.hpp"

#include <ringlet/detail/spin_lock.hpp>

#include "driver/buffer_ring.hpp"
#include "driver/direct_send.hpp"
#include "driver/doorbell.hpp"
#include "driver/uring.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace ringlet::detail {
namespace {

/// The `user_data` of cancellations and wake-ups. Any other is the address of a target.
constexpr std::uint64_t no_target = 0;

// A completion does not say what was asked for, so the spare bits of the address do.
constexpr std::uint64_t large_buffers_bit = 1;
constexpr std::uint64_t accept_bit = 2;

std::uint64_t user_data(io_target& target, request_kind what) {
  return reinterpret_cast<std::uintptr_t>(&target) |
         (what == request_kind::receive_large ? large_buffers_bit : 0) |
         (what == request_kind::accept ? accept_bit : 0);
}

// Since Linux 6.10 an accept can skip its first try, and says whether more connections wait.
// Neither has a feature flag, but receive bundles came in the same release.
constexpr unsigned feature_of_linux_6_10 = 1U << 14;
constexpr unsigned accept_poll_first = 1U << 2;

/// Completion work runs on the thread that submitted the request. The owner of a ring comes by soon
/// enough without being interrupted; one of several submitters may not.
unsigned setup_flags(const driver_options& options) {
  return options.shared ? 0 : IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG;
}

void prepare_receive(io_uring_sqe& entry, int descriptor, std::uint32_t byte_cap) {
  io_uring_prep_recv(&entry, descriptor, nullptr, 0, 0);
  entry.flags |= IOSQE_BUFFER_SELECT;
  if (byte_cap == 0) return;
  entry.ioprio |= IORING_RECV_MULTISHOT;
  entry.file_index = byte_cap;  // Newer headers call it `optlen`.
}

/// A multishot receive without a cap would let one peer empty the pool. Kernels that have no cap
/// refuse the entry before they look at its descriptor.
bool can_cap_receives(uring& ring) {
  prepare_receive(ring.next_entry(), -1, 1);
  io_uring_cqe* answer = nullptr;
  spin_lock unshared;
  do {
    ring.flush(unshared, clock::duration::max());
  } while (io_uring_peek_cqe(&ring.raw(), &answer) != 0);
  const bool understood = answer->res == -EBADF;
  io_uring_cqe_seen(&ring.raw(), answer);
  return understood;
}

/// `lock_` guards the submission queue, the buffer rings and `in_flight_`. The completion queue
/// belongs to the leader. Taking the lock to collect also orders everything that
/// happened before a request's start before its completion.
class uring_driver final : public driver {
 public:
  explicit uring_driver(const driver_options& options)
      : ring_(options.entries, setup_flags(options), options.optional_kernel_features),
        small_(ring_, 0, small_buffer_size, options.receive_buffers),
        large_(ring_, 1, large_buffer_size, options.large_buffers()),
        // A receive completes on the thread that started it. One that lasted would go on waking a
        // former leader.
        multishot_(options.optional_kernel_features && !options.shared && can_cap_receives(ring_)),
        accept_hints_(options.optional_kernel_features &&
                      (ring_.raw().features & feature_of_linux_6_10)) {}

  void start(const request& what, io_target& target) noexcept override;

  void cancel(request_kind what, int /*descriptor*/, io_target& target) noexcept override {
    const spin_guard guard(lock_);
    queue_cancellation(user_data(target, what), 0);
  }

  void cancel_all() noexcept override {
    const spin_guard guard(lock_);
    queue_cancellation(0, IORING_ASYNC_CANCEL_ANY);
  }

  void submit() noexcept override {
    if (ring_.has_unsubmitted() || ring_.has_deferred_work() || ring_.has_overflowed())
      enter(std::nullopt);
  }

  void wait(clock::duration limit) noexcept override { enter(limit); }

  void wake() noexcept override { doorbell_.ring(); }

  std::size_t collect() noexcept override;

  bool has_unsubmitted() const noexcept override { return ring_.has_unsubmitted(); }
  bool has_news() const noexcept override {
    return ring_.has_completions() || ring_.has_deferred_work() || ring_.has_overflowed();
  }
  bool has_deferred_news() const noexcept override { return ring_.has_deferred_work(); }
  bool is_idle() const noexcept override {
    const spin_guard guard(lock_);
    return in_flight_ == 0;
  }
  bool handles_files() const noexcept override { return true; }

  std::vector<buffer_pool_metrics> buffer_pools() const override {
    const spin_guard guard(lock_);
    return {small_.metrics(), large_.metrics()};
  }

 private:
  struct delivery {
    io_target* target = nullptr;
    completion news;
  };
  using batch = std::array<delivery, 32>;

  void queue_cancellation(std::uint64_t wanted, int flags) noexcept;
  void enter(std::optional<clock::duration> limit) noexcept;
  std::size_t take_batch(batch& into) noexcept;

  mutable spin_lock lock_;
  uring ring_;
  buffer_ring small_;
  buffer_ring large_;
  std::size_t in_flight_ = 0;
  const bool multishot_;
  const bool accept_hints_;
  doorbell doorbell_{ring_, no_target};
  batch collected_;  ///< The leader's.
};

void uring_driver::start(const request& what, io_target& target) noexcept {
  const spin_guard guard(lock_);
  io_uring_sqe& entry = ring_.next_entry();
  const auto receive_from = [&](buffer_ring& buffers) {
    prepare_receive(entry, what.descriptor, multishot_ ? what.size : 0);
    if (!what.likely_ready) entry.ioprio |= IORING_RECVSEND_POLL_FIRST;
    entry.buf_group = buffers.group();
    buffers.expect_receive();
  };
  switch (what.kind) {
    case request_kind::receive_small:
      receive_from(small_);
      break;
    case request_kind::receive_large:
      receive_from(large_);
      break;
    case request_kind::send:
      io_uring_prep_send(&entry, what.descriptor, what.data, std::min(what.size, largest_send),
                         send_flags);
      break;
    case request_kind::send_message:
      io_uring_prep_sendmsg(&entry, what.descriptor, static_cast<const msghdr*>(what.data),
                            send_flags);
      break;
    case request_kind::accept:
      io_uring_prep_accept(&entry, what.descriptor, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (accept_hints_ && !what.likely_ready) entry.ioprio |= accept_poll_first;
      break;
    case request_kind::readable:
      io_uring_prep_poll_add(&entry, what.descriptor, POLLIN);
      break;
    case request_kind::writable:
      io_uring_prep_poll_add(&entry, what.descriptor, POLLOUT);
      break;
    case request_kind::pause: {
      static __kernel_timespec length{.tv_sec = 0, .tv_nsec = 10'000'000};
      io_uring_prep_timeout(&entry, &length, 0, 0);
      break;
    }
    case request_kind::file_read:
      io_uring_prep_read(&entry, what.descriptor, const_cast<void*>(what.data), what.size,
                         what.offset);
      break;
    case request_kind::file_write:
      io_uring_prep_write(&entry, what.descriptor, what.data, what.size, what.offset);
      break;
    case request_kind::file_sync:
      io_uring_prep_fsync(&entry, what.descriptor, 0);
      break;
    case request_kind::file_sync_data:
      io_uring_prep_fsync(&entry, what.descriptor, IORING_FSYNC_DATASYNC);
      break;
  }
  entry.user_data = user_data(target, what.kind);
  ++in_flight_;
}

void uring_driver::queue_cancellation(std::uint64_t wanted, int flags) noexcept {
  // The kernel carries it out while submitting, so it cannot hit a later request with that address.
  io_uring_sqe& entry = ring_.next_entry();
  io_uring_prep_cancel64(&entry, wanted, flags);
  entry.flags |= IOSQE_CQE_SKIP_SUCCESS;
  entry.user_data = no_target;
}

void uring_driver::enter(std::optional<clock::duration> limit) noexcept {
  {
    const spin_guard guard(lock_);
    small_.restock();
    large_.restock();
  }
  ring_.flush(lock_, limit);
}

std::size_t uring_driver::take_batch(batch& into) noexcept {
  const spin_guard guard(lock_);
  io_uring_cq& queue = ring_.raw().cq;
  unsigned head = *queue.khead;
  const unsigned tail = __atomic_load_n(queue.ktail, __ATOMIC_ACQUIRE);  // Acquires the entries.
  std::size_t count = 0;
  for (; head != tail && count < into.size(); ++head) {
    const io_uring_cqe& entry = queue.cqes[head & queue.ring_mask];
    const bool last = !(entry.flags & IORING_CQE_F_MORE);
    if (entry.user_data == no_target) continue;
    auto& [target, news] = into[count++];
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    target = reinterpret_cast<io_target*>(entry.user_data & ~(large_buffers_bit | accept_bit));
    news.result = entry.res;
    news.last = last;
    news.more_to_read = (entry.flags & IORING_CQE_F_SOCK_NONEMPTY) ||
                        (!accept_hints_ && (entry.user_data & accept_bit));
    buffer_ring& buffers = entry.user_data & large_buffers_bit ? large_ : small_;
    if (entry.flags & IORING_CQE_F_BUFFER) {
      news.data = buffers.claim(entry.flags >> IORING_CQE_BUFFER_SHIFT, std::max(entry.res, 0));
    } else if (entry.res == -ENOBUFS) {
      buffers.ran_out();
    }
    in_flight_ -= last;
  }
  __atomic_store_n(queue.khead, head, __ATOMIC_RELEASE);  // Gives their slots back to the kernel.
  return count;
}

std::size_t uring_driver::collect() noexcept {
  // Others may be adding to the queue, so stop at a full queue's worth.
  std::size_t total = 0;
  while (ring_.has_completions() && total < ring_.raw().cq.ring_entries) {
    const std::size_t count = take_batch(collected_);
    for (auto& [target, news] : std::span(collected_).first(count)) {
      target->complete(news);
      news.data.reset();
    }
    total += count;
  }
  return total;
}

}  // namespace

std::unique_ptr<driver> make_uring_driver(const driver_options& options) {
  return std::make_unique<uring_driver>(options);
}

}  // namespace ringlet::detail
