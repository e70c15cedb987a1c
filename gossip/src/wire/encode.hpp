#pragma once

#include "wire/messages.hpp"

#include <cstddef>
#include <string>
#include <string_view>

namespace ringlet::gossip::wire {

/// Each yields the type byte and what follows it.
std::string encode(const datagram_message& message);
std::string encode_for_stream(const stream_message& message);

/// Gathers encoded messages for one datagram.
class compound {
 public:
  /// More would be garbled by memberlist 0.2.2.
  static constexpr std::size_t most_parts = 127;
  static constexpr std::size_t header_size = 2;
  static constexpr std::size_t size_per_part = 2;

  explicit compound(std::size_t budget) noexcept : budget_(budget) {}

  /// The longest part that still fits, or zero.
  std::size_t room() const noexcept;

  /// The first part is taken even if it does not fit; others must.
  void add(std::string_view part);

  bool empty() const noexcept { return count_ == 0; }

  /// A single part stands by itself.
  std::string finish() &&;

 private:
  std::size_t budget_;
  std::size_t count_ = 0;
  std::string lengths_, parts_;
};

}  // namespace ringlet::gossip::wire
