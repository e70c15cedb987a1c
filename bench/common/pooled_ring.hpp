#pragma once

#include <liburing.h>
#include <sys/mman.h>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <system_error>

namespace bench {

/// An io_uring for one thread, and the pool of buffers from which its receives are filled.
/// Needs Linux 6.1.
class pooled_ring {
 public:
  /// `buffer_count` must be a power of two.
  pooled_ring(unsigned entries, unsigned buffer_count, unsigned buffer_size)
      : buffer_count_(buffer_count),
        buffer_size_(buffer_size),
        buffers_(map(buffer_count * stride())),
        free_list_(map(buffer_count * sizeof(io_uring_buf))) {
    io_uring_params params{};
    params.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                   IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE;
    params.cq_entries = 32768;
    check(io_uring_queue_init_params(entries, &ring_, &params), "io_uring setup");
    io_uring_register_ring_fd(&ring_);  // Only an optimisation; may fail.

    io_uring_buf_reg pool{};
    pool.ring_addr = reinterpret_cast<std::uintptr_t>(free_list_.get());
    pool.ring_entries = buffer_count;
    pool.bgid = buffer_group;
    if (const int result = io_uring_register_buf_ring(&ring_, &pool, 0); result < 0) {
      io_uring_queue_exit(&ring_);
      check(result, "buffer ring setup");
    }
    for (unsigned id = 0; id < buffer_count; ++id) recycle(id);
  }
  pooled_ring(const pooled_ring&) = delete;
  pooled_ring& operator=(const pooled_ring&) = delete;
  ~pooled_ring() { io_uring_queue_exit(&ring_); }

  io_uring_sqe* next_entry() {
    for (;;) {
      if (io_uring_sqe* entry = io_uring_get_sqe(&ring_)) return entry;
      check(io_uring_submit(&ring_), "submit");
    }
  }

  /// Makes a prepared receive take its buffer from the pool.
  static void select_buffer(io_uring_sqe* entry) {
    entry->flags |= IOSQE_BUFFER_SELECT;
    entry->buf_group = buffer_group;
  }

  static unsigned buffer_id(const io_uring_cqe& completion) {
    return completion.flags >> IORING_CQE_BUFFER_SHIFT;
  }

  char* buffer(unsigned id) { return buffers_.get() + (id * stride()); }

  void recycle(unsigned id) {
    auto* list = reinterpret_cast<io_uring_buf_ring*>(free_list_.get());
    io_uring_buf_ring_add(list, buffer(id), buffer_size_, static_cast<std::uint16_t>(id),
                          io_uring_buf_ring_mask(buffer_count_), 0);
    io_uring_buf_ring_advance(list, 1);
  }

  /// Makes no system call, so it is fit for spinning on.
  bool has_work() {
    return io_uring_sq_ready(&ring_) || io_uring_cq_ready(&ring_) ||
           (IO_URING_READ_ONCE(*ring_.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW));
  }

  void wait_for(std::chrono::nanoseconds limit) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
    __kernel_timespec timeout{.tv_sec = seconds.count(), .tv_nsec = (limit - seconds).count()};
    io_uring_cqe* first = nullptr;
    check(io_uring_wait_cqe_timeout(&ring_, &first, &timeout), "wait");
  }

  void submit_and_poll() { check(io_uring_submit_and_get_events(&ring_), "submit"); }
  void submit_and_wait() { check(io_uring_submit_and_wait(&ring_, 1), "submit"); }

  void for_each_completion(auto&& handle) {
    unsigned head = 0;
    unsigned seen = 0;
    io_uring_cqe* completion = nullptr;
    io_uring_for_each_cqe(&ring_, head, completion) {
      handle(*completion);
      ++seen;
    }
    io_uring_cq_advance(&ring_, seen);
  }

 private:
  static constexpr std::uint16_t buffer_group = 0;

  struct unmapper {
    std::size_t length;
    void operator()(char* memory) const { munmap(memory, length); }
  };
  using mapping = std::unique_ptr<char, unmapper>;

  // Touches every page now, so that no measurement pays for the faults.
  static mapping map(std::size_t length) {
    void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    madvise(pages, length, MADV_HUGEPAGE);  // Only an optimisation; may fail.
    std::memset(pages, 0, length);
    return {static_cast<char*>(pages), unmapper{length}};
  }

  static void check(int result, const char* what) {
    if (result < 0 && result != -EINTR && result != -ETIME)
      throw std::system_error(-result, std::generic_category(), what);
  }

  // The extra cache line keeps the buffers' first bytes from all falling in one cache set.
  std::size_t stride() const { return std::size_t{buffer_size_} + 64; }

  unsigned buffer_count_;
  unsigned buffer_size_;
  mapping buffers_;
  mapping free_list_;
  io_uring ring_{};
};

}  // namespace bench
