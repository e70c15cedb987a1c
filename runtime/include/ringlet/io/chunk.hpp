#pragma once

#include <ringlet/detail/buffer.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace ringlet::io {

/// Bytes that were received, in a buffer that goes back to its pool when this is destroyed. Keep
/// it as long as you like: receiving goes on with private buffers if the pool runs out.
class chunk {
 public:
  chunk() = default;
  explicit chunk(detail::buffer_ptr filled) noexcept : buffer_(std::move(filled)) {}

  /// An empty chunk with `room`, for a stream that makes its own bytes.
  static chunk with_capacity(std::uint32_t size) {
    return chunk(detail::make_private_buffer(size));
  }

  /// Of those that a stream yields, only its end is empty.
  bool empty() const noexcept { return size() == 0; }

  const std::byte* data() const noexcept { return buffer_ ? buffer_->unread().data() : nullptr; }
  std::size_t size() const noexcept { return buffer_ ? buffer_->unread().size() : 0; }
  const std::byte* begin() const noexcept { return data(); }
  const std::byte* end() const noexcept { return data() + size(); }
  std::string_view text() const noexcept { return {reinterpret_cast<const char*>(data()), size()}; }

  /// Forgets the first `count` bytes, which it must have.
  void remove_prefix(std::size_t count) noexcept {
    if (count > 0) buffer_->begin += static_cast<std::uint32_t>(count);
  }

  /// The memory after its bytes. `commit` appends the first `count` of that.
  std::span<std::byte> room() noexcept {
    return buffer_ ? buffer_->room() : std::span<std::byte>();
  }
  void commit(std::size_t count) noexcept {
    if (count > 0) buffer_->end += static_cast<std::uint32_t>(count);
  }

 private:
  detail::buffer_ptr buffer_;
};

}  // namespace ringlet::io
