#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace loadgen {

/// The bytes that connections send. Each stream is one cycle of random bytes entered at its own
/// offset, so sending needs no copy and checking is a `memcmp`.
class pattern {
 public:
  /// Prime, so that no usual message or buffer size lines up with it.
  static constexpr std::size_t period = 131071;

  pattern() : bytes_(2 * period) {
    std::mt19937 random(std::random_device{}());
    for (std::size_t i = 0; i < period; ++i)
      bytes_[i] = bytes_[i + period] = static_cast<char>(random());
  }

  /// The `period` bytes that follow `position` in stream number `stream`.
  const char* at(std::uint64_t stream, std::uint64_t position) const {
    return &bytes_[((stream * stream_spacing) + position) % period];
  }

 private:
  static constexpr std::uint64_t stream_spacing = 81001;

  std::vector<char> bytes_;
};

}  // namespace loadgen
