#pragma once

#include <ringlet/detail/buffer.hpp>
#include <ringlet/detail/immovable.hpp>

#include <cstddef>
#include <span>

namespace ringlet::detail {

/// The bytes of a stream that have left the kernel and that no task has taken yet.
class inbox : immovable {
 public:
  ~inbox() { clear(); }

  bool empty() const noexcept { return first_ == nullptr; }

  /// Bytes that fit in the last buffer are copied there, so a trickle cannot hold many buffers.
  void push(buffer_ptr filled) noexcept;

  buffer_ptr pop() noexcept;

  /// Moves out as many bytes as fit, and returns how many.
  std::size_t read(std::span<std::byte> into) noexcept;

  /// Puts bytes back in front.
  void unread(std::span<const std::byte> taken) noexcept;

  void clear() noexcept {
    while (!empty()) pop();
  }

 private:
  buffer* first_ = nullptr;
  buffer* last_ = nullptr;
};

}  // namespace ringlet::detail
