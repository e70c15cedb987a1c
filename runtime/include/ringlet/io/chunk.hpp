#pragma once

#include <ringlet/detail/buffer.hpp>

#include <cstddef>
#include <string_view>
#include <utility>

namespace ringlet::io {

/// Bytes that were received, in a buffer that goes back to its pool when this is destroyed. Keep
/// it as long as you like: receiving goes on with private buffers if the pool runs out.
class chunk {
 public:
  chunk() = default;
  explicit chunk(detail::buffer_ptr filled) noexcept : buffer_(std::move(filled)) {}

  /// Only the end of the stream is empty.
  bool empty() const noexcept { return !buffer_; }

  const std::byte* data() const noexcept { return buffer_ ? buffer_->unread().data() : nullptr; }
  std::size_t size() const noexcept { return buffer_ ? buffer_->unread().size() : 0; }
  const std::byte* begin() const noexcept { return data(); }
  const std::byte* end() const noexcept { return data() + size(); }
  std::string_view text() const noexcept { return {reinterpret_cast<const char*>(data()), size()}; }

 private:
  detail::buffer_ptr buffer_;
};

}  // namespace ringlet::io
