#pragma once

#include <ringlet/io/bytes.hpp>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace ringlet::net::http::detail {

/// Bytes that wait to be sent. It has memory only while it has bytes, and borrows that from the
/// thread's spares, so that an idle connection holds none and a request allocates none.
class output_buffer {
 public:
  bool empty() const noexcept { return size_ == 0; }
  std::size_t size() const noexcept { return size_; }
  io::bytes bytes() const noexcept { return {storage_.data(), size_}; }

  void append(io::bytes more) {
    if (more.size() == 0) return;
    if (more.size() > storage_.size() - size_) [[unlikely]]
      grow(more.size());
    std::memcpy(storage_.data() + size_, more.data(), more.size());
    size_ += more.size();
  }

  template <int Base>
  void append_number(std::uint64_t number) {
    constexpr std::size_t most_digits = 20;
    if (most_digits > storage_.size() - size_) [[unlikely]]
      grow(most_digits);
    char* const start = storage_.data() + size_;
    size_ += std::to_chars(start, start + most_digits, number, Base).ptr - start;
  }

  void clear();

 private:
  void grow(std::size_t more);

  std::vector<char> storage_;
  std::size_t size_ = 0;
};

}  // namespace ringlet::net::http::detail
