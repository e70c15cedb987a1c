#pragma once

#include <ringlet/detail/immovable.hpp>

#include <cstddef>
#include <memory>
#include <utility>

namespace ringlet::detail {

/// A first-in, first-out buffer of fixed capacity. It starts at its front again whenever it runs
/// empty, so the memory of a large one is touched only if items really back up.
template <class T>
class item_ring : immovable {
 public:
  explicit item_ring(std::size_t capacity)
      : cells_(capacity == 1 ? std::addressof(only_cell_) : std::allocator<T>().allocate(capacity)),
        end_(cells_ + capacity),
        capacity_(capacity) {}

  ~item_ring() {
    while (!empty()) drop_front();
    if (capacity_ > 1) std::allocator<T>().deallocate(cells_, capacity_);
  }

  std::size_t size() const noexcept { return size_; }
  std::size_t capacity() const noexcept { return capacity_; }
  bool empty() const noexcept { return size_ == 0; }
  bool full() const noexcept { return size_ == capacity_; }

  /// Counted from the front.
  T& operator[](std::size_t place) noexcept {
    const auto before_end = static_cast<std::size_t>(end_ - head_);
    return place < before_end ? head_[place] : cells_[place - before_end];
  }
  T& front() noexcept { return *head_; }

  void push(T&& item) noexcept {
    T* cell = tail_ == end_ ? cells_ : tail_;
    tail_ = cell + 1;
    ++size_;
    std::construct_at(cell, std::move(item));
  }

  void drop_front() noexcept {
    std::destroy_at(head_++);
    if (--size_ == 0) [[unlikely]] {
      head_ = tail_ = cells_;
    } else if (head_ == end_) [[unlikely]] {
      head_ = cells_;
    }
  }

 private:
  union {
    T only_cell_;
  };
  T* cells_;
  T* end_;
  T* head_ = cells_;
  T* tail_ = cells_;  ///< Just past the newest item.
  std::size_t capacity_;
  std::size_t size_ = 0;
};

}  // namespace ringlet::detail
