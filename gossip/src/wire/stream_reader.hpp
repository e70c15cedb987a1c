#pragma once

#include "wire/envelope.hpp"

#include <memory>
#include <optional>
#include <string_view>

namespace ringlet::gossip::wire {

/// Finds the messages in the bytes of a stream, however those are cut, in time and memory that are
/// linear in what has arrived.
class stream_reader {
 public:
  /// `labelled`: the other side is the one that connected.
  explicit stream_reader(bool labelled);

  void feed(std::string_view bytes);

  /// Empty if more bytes are needed. The message is valid until the next call of either function.
  /// After an error the stream is lost: `wrong_label`, `wrong_key`, `peer_encrypts`,
  /// `peer_is_plaintext`, `message_too_long` or `malformed`.
  result<std::optional<stream_message>> next(const envelope& layers);

  /// The memory that it holds.
  std::size_t size() const noexcept;
};

}  // namespace ringlet::gossip::wire
