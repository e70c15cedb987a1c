#include <ringlet/detail/channel_end.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace ringlet::detail {

std::size_t checked_capacity(std::size_t capacity) {
  constexpr std::size_t largest = std::size_t{1} << 32;
  if (capacity < 1 || capacity > largest)
    throw std::invalid_argument(
        fmt::format("a channel's capacity must be from 1 to {}, but is {}", largest, capacity));
  return capacity;
}

}  // namespace ringlet::detail
