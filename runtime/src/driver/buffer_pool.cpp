#include "driver/buffer_pool.hpp"

#include <new>
#include <utility>

namespace ringlet::detail {

namespace {

constexpr std::align_val_t alignment{alignof(buffer)};

}  // namespace

buffer_ptr make_private_buffer(std::uint32_t capacity) {
  void* block = ::operator new(sizeof(buffer) + capacity, alignment);
  return buffer_ptr(::new (block) buffer{.capacity = capacity});
}

void buffer_releaser::operator()(buffer* spent) const noexcept {
  if (spent->pool) {
    spent->pool->give(*spent);
  } else {
    ::operator delete(spent, alignment);
  }
}

buffer_pool::handle buffer_pool::create(std::uint32_t buffer_size, std::uint32_t limit) {
  return handle(new buffer_pool(buffer_size, limit));
}

buffer_pool::~buffer_pool() {
  for (buffer* each : made_) ::operator delete(each, alignment);
}

buffer* buffer_pool::take() noexcept {
  if (!at_hand_) {
    const spin_guard guard(lock_);
    at_hand_ = std::exchange(returned_, nullptr);
    at_hand_count_ = std::exchange(returned_count_, 0);
  }
  if (at_hand_) {
    --at_hand_count_;
    return std::exchange(at_hand_, at_hand_->next);
  }
  if (made_.size() == limit_) return nullptr;

  buffer* fresh = make_private_buffer(buffer_size_).release();
  fresh->pool = this;
  fresh->id = static_cast<std::uint16_t>(made_.size());
  made_.push_back(fresh);
  return fresh;
}

void buffer_pool::give(buffer& spent) noexcept {
  lock_.lock();
  spent.next = std::exchange(returned_, &spent);
  ++returned_count_;
  const bool last = retired_ && returned_count_ == made_.size();
  lock_.unlock();
  if (last) delete this;
}

buffer_pool_metrics buffer_pool::metrics() const noexcept {
  const spin_guard guard(lock_);
  return {.buffer_size = buffer_size_,
          .limit = limit_,
          .made = made_.size(),
          .in_use = made_.size() - at_hand_count_ - returned_count_,
          .shortages = shortages_};
}

void buffer_pool::retire() noexcept {
  while (at_hand_) give(*std::exchange(at_hand_, at_hand_->next));
  lock_.lock();
  retired_ = true;
  const bool last = returned_count_ == made_.size();
  lock_.unlock();
  if (last) delete this;
}

}  // namespace ringlet::detail
