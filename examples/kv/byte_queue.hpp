#pragma once

#include "budget.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <string_view>

namespace kv {

/// A connection's bytes on their way in or out. It holds no memory while it is empty, and what it
/// holds beyond an allowance comes from a budget that all connections share.
class byte_queue {
 public:
  /// Room for the largest chunk, behind the start of a small request.
  static constexpr std::size_t allowance = std::size_t{512} << 10;

  explicit byte_queue(budget& shared) noexcept : shared_(shared) {}
  byte_queue(const byte_queue&) = delete;
  byte_queue& operator=(const byte_queue&) = delete;
  ~byte_queue() { pop(size()); }

  std::size_t size() const noexcept { return end_ - begin_; }
  bool empty() const noexcept { return size() == 0; }
  std::string_view text() const noexcept { return {memory_.get() + begin_, size()}; }

  /// Makes room for `count` more bytes. False if the budget has none.
  [[nodiscard]] bool try_reserve(std::size_t count) {
    return count <= capacity_ - end_ || try_move(std::max((2 * size()) + count, smallest));
  }

  /// Throws `std::bad_alloc` where `try_reserve` would fail.
  template <class... Pieces>
  [[gnu::always_inline]] void push(const Pieces&... pieces) {
    if (!try_reserve((std::string_view(pieces).size() + ...))) throw std::bad_alloc();
    char* end = memory_.get() + end_;
    ((end = std::ranges::copy(std::string_view(pieces), end).out), ...);
    end_ = static_cast<std::size_t>(end - memory_.get());
  }

  void pop(std::size_t count) noexcept {
    begin_ += count;
    if (empty()) replace_memory(nullptr, 0);
  }

  /// Gives up the memory that was needed for bytes that are gone.
  void shrink() {
    if (capacity_ > allowance && size() <= allowance / 2) static_cast<void>(try_move(allowance));
  }

 private:
  using block = std::unique_ptr<char[]>;  // NOLINT(modernize-avoid-c-arrays): it is not zeroed.

  static constexpr std::size_t smallest = 1024;

  static std::size_t cost(std::size_t capacity) noexcept {
    return capacity > allowance ? capacity : 0;
  }

  bool try_move(std::size_t capacity) {
    block moved(new char[capacity]);
    if (cost(capacity) > 0 && !shared_.try_take(capacity)) return false;
    std::ranges::copy(text(), moved.get());
    replace_memory(std::move(moved), capacity);
    return true;
  }

  void replace_memory(block memory, std::size_t capacity) noexcept {
    if (cost(capacity_) > 0) shared_.give_back(capacity_);
    memory_ = std::move(memory);
    capacity_ = capacity;
    end_ = size();
    begin_ = 0;
  }

  budget& shared_;
  block memory_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace kv
