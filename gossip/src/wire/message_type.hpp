#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ringlet::gossip::wire {

/// The first byte of a message or of a layer.
enum class message_type : std::uint8_t {
  ping = 0,
  indirect_ping = 1,
  ack = 2,
  suspect = 3,
  alive = 4,
  dead = 5,
  push_pull = 6,
  compound = 7,
  user = 8,
  compressed = 9,
  encrypted = 10,
  nack = 11,
  crc = 12,
  error = 13,
  extension = 200,
  label = 244,
};

/// `message` must not be empty.
inline message_type type_of(std::string_view message) noexcept {
  return static_cast<message_type>(message.front());
}

inline bool has_type(std::string_view message, message_type type) noexcept {
  return !message.empty() && type_of(message) == type;
}

inline void append_type(std::string& out, message_type type) { out += static_cast<char>(type); }

}  // namespace ringlet::gossip::wire
