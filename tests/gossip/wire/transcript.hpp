// What bytes are read as. Messages are compared by their encoding, which outlives their views.
#pragma once

#include "wire/encode.hpp"
#include "wire/stream_reader.hpp"

#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace ringlet::gossip::wire::testing {

using texts = std::vector<std::string>;

struct datagram_transcript {
  bool operator==(const datagram_transcript&) const = default;

  texts messages{};
  std::size_t invalid = 0;
};

struct stream_transcript {
  bool operator==(const stream_transcript&) const = default;

  texts messages{};
  std::error_code failure{};
};

inline datagram_transcript read_datagram(const envelope& layers, std::string_view packet) {
  opened_datagram opened;
  layers.open_datagram(packet, opened);
  datagram_transcript read{.invalid = opened.invalid};
  for (const auto& message : opened.messages) read.messages.push_back(encode(message));
  return read;
}

inline stream_transcript read_stream(const envelope& layers, std::string_view bytes,
                                     bool labelled = false,
                                     std::size_t piece_size = std::string_view::npos) {
  stream_reader reader(labelled);
  stream_transcript read;
  for (;;) {
    const auto next = reader.next(layers);
    read.failure = next.error();
    if (!next) return read;
    if (const auto& message = *next) {
      read.messages.push_back(encode_for_stream(*message));
    } else if (bytes.empty()) {
      return read;
    } else {
      const std::string_view piece = bytes.substr(0, piece_size);
      reader.feed(piece);
      bytes.remove_prefix(piece.size());
    }
  }
}

}  // namespace ringlet::gossip::wire::testing
