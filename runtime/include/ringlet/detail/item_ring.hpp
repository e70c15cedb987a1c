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
    const std::size_t cell = head_ + place;
    return cells_[cell < capacity_ ? cell : cell - capacity_];
  }
  T& front() noexcept { return cells_[head_]; }

  void push(T&& item) noexcept {
    std::construct_at(std::addressof((*this)[size_++]), std::move(item));
  }

  void drop_front() noexcept {
    std::destroy_at(cells_ + head_);
    --size_;
    ++head_;
    if (size_ == 0 || head_ == capacity_) [[unlikely]]
      head_ = 0;
  }

 private:
  union {
    T only_cell_;
  };
  T* cells_;
  std::size_t capacity_;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
};

}  // namespace ringlet::detail
