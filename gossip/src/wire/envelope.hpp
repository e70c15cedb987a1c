#pragma once

#include <ringlet/gossip/key.hpp>
#include <ringlet/result.hpp>

#include "wire/messages.hpp"

#include <cstddef>
#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::wire {

class cipher;

struct envelope_options {
  std::string label{};
  std::vector<key> keys{};  ///< The first is the primary.
  bool verify_incoming = true;
  bool verify_outgoing = true;
  bool compress = true;
};

/// The messages of one datagram. They are valid until this is used again, and while the packet is.
struct opened_datagram {
  std::vector<datagram_message> messages;
  std::size_t invalid = 0;  ///< The parts that were dropped, or one for the whole packet.

  // What the messages are views of, where that is not the packet.
  std::vector<char> decrypted{};
  std::forward_list<std::string> expanded{};
};

/// The layers around messages: label, encryption, CRC and compression. It never changes, and any
/// number of threads may use it at once.
class envelope {
 public:
  explicit envelope(envelope_options options);

  const envelope_options& options() const noexcept { return options_; }

  /// The longest body that keeps a datagram within 1,400 bytes, with every layer around it.
  std::size_t datagram_budget() const noexcept;

  std::string seal_datagram(std::string body, bool with_crc) const;
  void open_datagram(std::string_view packet, opened_datagram& into) const;

  /// Only the first message of the side that connected is labelled.
  std::string seal_stream(const stream_message& message, bool labelled) const;

 private:
  friend class stream_reader;

  bool encrypts() const noexcept { return !ciphers_.empty() && options_.verify_outgoing; }
  bool takes_plaintext() const noexcept { return ciphers_.empty() || !options_.verify_incoming; }
  std::string_view label_layer() const noexcept { return label_layer_; }

  /// Tries each key.
  bool decrypt(std::string_view sealed, std::string_view associated,
               std::vector<char>& plain) const;

  envelope_options options_;
  std::string label_layer_;  ///< Empty if there is no label.
  std::vector<std::shared_ptr<const cipher>> ciphers_;
};

}  // namespace ringlet::gossip::wire
