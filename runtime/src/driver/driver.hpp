#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/immovable.hpp>
#include <ringlet/detail/io_target.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/options.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ringlet::detail {

/// Small buffers keep many quiet connections in the cache; large ones move bulk in few steps.
inline constexpr std::uint32_t small_buffer_size = 2 * 1024;
inline constexpr std::uint32_t large_buffer_size = 64 * 1024;

/// The kernel copies a send under a lock of the driver, so one huge send would hold up others.
inline constexpr std::size_t largest_send = std::size_t{1} << 20;

inline bool is_poll(request_kind kind) noexcept {
  return kind == request_kind::readable || kind == request_kind::writable;
}

inline bool is_output(request_kind kind) noexcept {
  return kind == request_kind::send || kind == request_kind::send_message ||
         kind == request_kind::writable;
}

struct request {
  request_kind kind;
  int descriptor;
  const void* data = nullptr;
  std::size_t size = 0;      ///< For a receive: what it may take before it ends.
  bool likely_ready = true;  ///< For a receive or an accept: whether to try before waiting.
  bool is_tcp = false;
  std::uint64_t offset = 0;  ///< Into a file.
};

/// Carries out requests. Any thread may call any function at any time, except that only one at a
/// time, the leader, calls `wait` and `collect`. A request may be tied to the thread that submits
/// it, so only threads that live until the driver is idle call `submit` and `wait`.
class driver : immovable {
 public:
  virtual ~driver() = default;

  // These only queue, and never complete anything themselves. They take effect in order. A socket
  // has at most one request in each direction.

  virtual void start(const request& what, io_target& target) noexcept = 0;

  /// The request ends soon, with `ECANCELED` or with its result. If it has ended, nothing happens.
  virtual void cancel(request_kind what, int descriptor, io_target& target) noexcept = 0;
  virtual void cancel_all() noexcept = 0;

  /// Hands over what is queued, and makes what has finished collectable. It does not block.
  virtual void submit() noexcept = 0;

  /// Submits, then sleeps until there is something to collect, `wake` is called or `limit` is over.
  /// It may return early.
  virtual void wait(clock::duration limit) noexcept = 0;

  /// Ends the current `wait`, or else the next one.
  virtual void wake() noexcept = 0;

  /// Passes completions to their targets, and returns how many.
  virtual std::size_t collect() noexcept = 0;

  // Hints that change nothing.
  virtual bool has_unsubmitted() const noexcept = 0;
  virtual bool has_news() const noexcept = 0;

  /// Something has finished, but cannot be collected until its submitter next enters the kernel.
  virtual bool has_deferred_news() const noexcept = 0;

  /// No request is queued or in flight.
  virtual bool is_idle() const noexcept = 0;

  virtual bool handles_files() const noexcept = 0;

  virtual std::vector<buffer_pool_metrics> buffer_pools() const { return {}; }
};

struct driver_options {
  unsigned large_buffers() const noexcept { return std::max(1U, receive_buffers / 16); }

  io_driver kind;  ///< Never `automatic`.
  unsigned entries;
  unsigned receive_buffers;
  bool shared;  ///< Several threads submit to it as a matter of course.
  bool optional_kernel_features;
};

}  // namespace ringlet::detail
