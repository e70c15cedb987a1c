// Single messages, from their type byte on, with no layer around them.
#pragma once

#include <ringlet/result.hpp>

#include "wire/messages.hpp"

#include <cstddef>
#include <optional>
#include <string_view>

namespace ringlet::gossip::wire {

/// Empty if it is invalid. Bytes after a map are ignored.
std::optional<datagram_message> decode(std::string_view message);

/// `message` must be exactly what a `message_scanner` found. A push/pull loses the entries whose
/// address or state is unusable, since Go nodes do not give up an exchange for those either.
result<stream_message> decode_from_stream(std::string_view message);

/// What follows the first map of a push/pull or of a user message on a stream.
struct stream_head {
  bool join = false;
  std::size_t entries = 0;
  std::size_t payload_size = 0;
};

/// Takes the type and the head off a push/pull, a user message or an extension, which must hold
/// them whole, and checks the limits. Nothing follows the map of any other message.
result<stream_head> read_stream_head(std::string_view& message);

}  // namespace ringlet::gossip::wire
