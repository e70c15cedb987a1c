#pragma once

#include "wire/envelope.hpp"
#include "wire/message_scanner.hpp"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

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

 private:
  std::string_view unread() const noexcept;

  /// Lets go of what the last message was a view of.
  void release();

  /// The size of the frame at the front of `unread`, or zero if it is not all there.
  result<std::size_t> find_frame(const envelope& layers);
  result<stream_message> open_frame(std::string_view frame, const envelope& layers);

  bool awaits_label_;
  std::error_code failure_;
  message_scanner scanner_;
  std::vector<char> arrived_;
  std::size_t consumed_ = 0;
  std::vector<char> decrypted_;
  std::unique_ptr<std::string> expanded_;  // A short string would move with the reader.
};

}  // namespace ringlet::gossip::wire
