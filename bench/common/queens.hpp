#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>

namespace bench {

/// Queens on the first rows of a board, none of which attacks another. Small enough to copy.
class board {
 public:
  static constexpr int largest = 14;

  explicit board(long size) : size_(static_cast<std::uint8_t>(size)) {
    if (size < 1 || size > largest) throw std::invalid_argument("COUNT must be from 1 to 14");
  }

  int size() const { return size_; }
  bool is_full() const { return rows_ == size_; }

  /// Whether a queen is safe in this column of the next row.
  bool allows(int column) const {
    for (int row = 0; row < int{rows_}; ++row) {
      const int across = columns_[row] - column;
      const int down = rows_ - row;
      if (across == 0 || across == down || across == -down) return false;
    }
    return true;
  }

  board with(int column) const {
    board next = *this;
    next.columns_[next.rows_++] = static_cast<std::uint8_t>(column);
    return next;
  }

 private:
  std::array<std::uint8_t, largest> columns_{};
  std::uint8_t size_;
  std::uint8_t rows_ = 0;
};

}  // namespace bench
