// The workload `bulk`: one thread sends a window of numbered datagrams over loopback, receives
// them, and goes on to the next window.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

#include "common/workload.hpp"

namespace bench {

constexpr std::size_t datagram_size = 1200;

/// One GSO send can carry these, and a default receive buffer can hold them, so none is dropped.
constexpr long window = 48;

class datagram_source {
 public:
  explicit datagram_source(long count) : count_(count) {}

  /// The next window's datagrams, end to end. Empty after the last.
  std::span<const std::byte> next_window() {
    std::size_t size = 0;
    for (const long end = std::min(count_, next_ + window); next_ < end; ++next_) {
      std::memcpy(&bytes_[size], &next_, sizeof next_);
      size += datagram_size;
    }
    return std::span(bytes_).first(size);
  }

 private:
  std::vector<std::byte> bytes_ = std::vector<std::byte>(window * datagram_size);
  long count_;
  long next_ = 0;
};

inline long number_of(std::span<const std::byte> datagram) {
  if (datagram.size() != datagram_size) throw std::runtime_error("a datagram has the wrong size");
  long number = 0;
  std::memcpy(&number, datagram.data(), sizeof number);
  return number;
}

}  // namespace bench
