#pragma once

#include <ringlet/detail/buffer.hpp>

namespace ringlet::detail {

enum class request_kind : std::uint8_t {
  /// Fills buffers from the driver's pool. It completes once or more, and ends by itself after a
  /// few buffers' worth, so that the peer cannot outrun the reader. `ENOBUFS`: the pool is empty.
  receive_small,
  receive_large,
  send,          ///< Some of the `size` bytes at `data`. `EAGAIN`: there is no room.
  send_message,  ///< Some of the `msghdr` at `data`.
  accept,        ///< One connection, as a descriptor like those of `host::accept`.
  readable,      ///< This and the next may complete although the descriptor is not ready.
  writable,
  pause,  ///< For io_uring: ends with `ETIME` after a few milliseconds.

  // For a driver that handles files.
  file_read,
  file_write,
  file_sync,
  file_sync_data,
};

/// What a driver has to say about a request.
struct completion {
  int result = 0;  ///< A count of bytes, a descriptor, or a negated `errno`.
  buffer_ptr data;
  bool last = true;           ///< The request is over.
  bool more_to_read = false;  ///< The socket may still hold bytes, or connections, after this.
};

/// Who started a request. It must live until the last completion.
class io_target {
 public:
  /// Called in order, by one thread at a time.
  virtual void complete(completion& news) noexcept = 0;

 protected:
  ~io_target() = default;
};

}  // namespace ringlet::detail
