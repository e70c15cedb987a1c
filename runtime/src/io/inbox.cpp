#include "io/inbox.hpp"

#include "driver/driver.hpp"

#include <algorithm>
#include <utility>

namespace ringlet::detail {

void inbox::push(buffer_ptr filled) noexcept {
  const std::span<std::byte> bytes = filled->unread();
  if (bytes.empty()) return;
  if (!empty() && bytes.size() <= last_->room().size()) {
    std::ranges::copy(bytes, last_->room().begin());
    last_->end += bytes.size();
    return;
  }
  filled->next = nullptr;
  buffer*& link = empty() ? first_ : last_->next;
  last_ = link = filled.release();
}

buffer_ptr inbox::pop() noexcept { return buffer_ptr(std::exchange(first_, first_->next)); }

std::size_t inbox::read(std::span<std::byte> into) noexcept {
  std::size_t total = 0;
  while (!empty() && total < into.size()) {
    const std::size_t count = std::min(first_->unread().size(), into.size() - total);
    std::ranges::copy(first_->unread().first(count), into.subspan(total).begin());
    total += count;
    first_->begin += count;
    if (first_->unread().empty()) pop();
  }
  return total;
}

void inbox::unread(std::span<const std::byte> taken) noexcept {
  while (!taken.empty()) {
    const std::size_t count = std::min<std::size_t>(taken.size(), large_buffer_size);
    buffer* copy = make_private_buffer(count).release();
    std::ranges::copy(taken.last(count), copy->storage());
    copy->end = count;
    if (empty()) last_ = copy;
    copy->next = std::exchange(first_, copy);
    taken = taken.first(taken.size() - count);
  }
}

}  // namespace ringlet::detail
