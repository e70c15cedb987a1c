#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ringlet::detail::inet {

/// First in, first out, and in one piece. It holds no memory while it is empty.
class byte_queue {
 public:
  std::size_t size() const noexcept { return bytes_.size() - dropped_; }
  bool empty() const noexcept { return size() == 0; }
  std::span<const std::byte> view() const noexcept { return std::span(bytes_).subspan(dropped_); }

  /// Adds `count` bytes, for the caller to fill.
  std::span<std::byte> extend(std::size_t count) {
    bytes_.resize(bytes_.size() + count);
    return std::span(bytes_).last(count);
  }

  void drop(std::size_t count) {
    dropped_ += count;
    if (dropped_ < size()) return;
    bytes_ = std::vector(view().begin(), view().end());
    dropped_ = 0;
  }

 private:
  std::vector<std::byte> bytes_;
  std::size_t dropped_ = 0;
};

}  // namespace ringlet::detail::inet
