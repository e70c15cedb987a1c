#pragma once

#include <sys/socket.h>

#include <algorithm>
#include <cstddef>
#include <span>

namespace ringlet::detail::inet {

/// The memory that a message's `iovec`s name, used up from the front.
class pieces {
 public:
  explicit pieces(const msghdr& message) noexcept : next_(message.msg_iov) {
    for (const iovec& each : std::span(message.msg_iov, message.msg_iovlen)) size_ += each.iov_len;
  }

  std::size_t size() const noexcept { return size_; }

  // Neither may be given more than `size` bytes.
  void copy_to(std::span<std::byte> into) noexcept {
    while (!into.empty()) into = into.subspan(copy(take(into.size()), into));
  }
  void fill_from(std::span<const std::byte> data) noexcept {
    while (!data.empty()) data = data.subspan(copy(data, take(data.size())));
  }

 private:
  static std::size_t copy(std::span<const std::byte> from, std::span<std::byte> to) noexcept {
    const std::size_t count = std::min(from.size(), to.size());
    std::copy_n(from.begin(), count, to.begin());
    return count;
  }

  std::span<std::byte> take(std::size_t most) noexcept {
    for (; current_.empty(); ++next_)
      current_ = {static_cast<std::byte*>(next_->iov_base), next_->iov_len};
    const std::span<std::byte> taken = current_.first(std::min(most, current_.size()));
    current_ = current_.subspan(taken.size());
    size_ -= taken.size();
    return taken;
  }

  const iovec* next_;
  std::span<std::byte> current_;
  std::size_t size_ = 0;
};

}  // namespace ringlet::detail::inet
