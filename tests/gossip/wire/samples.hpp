#pragma once

#include "transcript.hpp"

#include <string>
#include <string_view>

namespace ringlet::gossip::wire::testing {

/// Hexadecimal, with spaces for reading, and text between single quotes.
inline std::string hex(std::string_view digits) {
  std::string bytes;
  while (!digits.empty()) {
    std::size_t used = 1;
    if (digits.front() == '\'') {
      used = digits.find('\'', 1) + 1;
      bytes += digits.substr(1, used - 2);
    } else if (digits.front() != ' ') {
      used = 2;
      bytes += static_cast<char>(std::stoi(std::string(digits.substr(0, used)), nullptr, 16));
    }
    digits.remove_prefix(used);
  }
  return bytes;
}

inline key sample_key() { return key::from_bytes(hex("000102030405060708090a0b0c0d0e0f")).value(); }
inline std::string sample_ack() { return hex("02 82 a7'Payload' c0 a5'SeqNo' 07"); }

inline datagram_transcript only(const std::string& message) { return {{message}}; }
inline datagram_transcript dropped() { return {.invalid = 1}; }

}  // namespace ringlet::gossip::wire::testing
