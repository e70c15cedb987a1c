#include "wire/envelope.hpp"

#include "wire/bytes.hpp"
#include "wire/cipher.hpp"
#include "wire/compression.hpp"
#include "wire/decode.hpp"
#include "wire/encode.hpp"
#include "wire/limits.hpp"
#include "wire/message_type.hpp"

#include <zlib.h>

#include <algorithm>
#include <utility>

namespace ringlet::gossip::wire {

namespace {

constexpr std::size_t crc_layer_size = 1 + sizeof(std::uint32_t);

std::uint32_t crc_of(std::string_view bytes) noexcept {
  return static_cast<std::uint32_t>(::crc32_z(0, unsigned_data(bytes), bytes.size()));
}

/// False if there is one and it is wrong.
bool remove_crc(std::string_view& packet) noexcept {
  if (!has_type(packet, message_type::crc)) return true;
  if (packet.size() < crc_layer_size) return false;
  const auto claimed = read_big_endian<std::uint32_t>(packet.substr(1));
  packet.remove_prefix(crc_layer_size);
  return claimed == crc_of(packet);
}

/// One unusual datagram must not leave every later one its memory.
template <class Element>
void clear_and_trim(std::vector<Element>& used) {
  if (used.capacity() * sizeof(Element) > 8 * kibibyte) used = std::vector<Element>();
  used.clear();
}

/// Takes apart the compounds and compression of one datagram, within one budget for all of them.
class unpacker {
 public:
  explicit unpacker(opened_datagram& into) noexcept : into_(into) {}

  void unpack(std::string_view part, std::size_t layers) {
    if (!try_unpack(part, layers)) ++into_.invalid;
  }

 private:
  bool try_unpack(std::string_view part, std::size_t layers) {
    if (has_type(part, message_type::compound))
      return layers < most_datagram_layers && split(part, layers + 1);
    if (has_type(part, message_type::compressed))
      return layers < most_datagram_layers && inflate(part, layers + 1);
    const auto message = decode(part);
    if (message) into_.messages.push_back(*message);
    return message.has_value();
  }

  bool split(std::string_view whole, std::size_t layers) {
    if (whole.size() < compound::header_size) return false;
    const std::size_t count = byte_at(whole, 1);
    std::string_view lengths = whole.substr(compound::header_size);
    if (lengths.size() < count * compound::size_per_part || count > parts_left_) return false;
    parts_left_ -= count;
    std::string_view parts = lengths.substr(count * compound::size_per_part);
    for (std::size_t left = count; left > 0; --left) {
      const std::size_t size = read_big_endian<std::uint16_t>(lengths);
      if (size > parts.size()) {
        into_.invalid += left;
        break;
      }
      unpack(parts.substr(0, size), layers);
      lengths.remove_prefix(compound::size_per_part);
      parts.remove_prefix(size);
    }
    return true;
  }

  bool inflate(std::string_view part, std::size_t layers) {
    std::string& expanded = into_.expanded.emplace_front();
    const bool is_valid = expand(part, expansion_left_, expanded).has_value();
    expansion_left_ -= expanded.size();
    if (is_valid) {
      unpack(expanded, layers);
    } else {
      into_.expanded.pop_front();
    }
    return is_valid;
  }

  opened_datagram& into_;
  std::size_t parts_left_ = most_datagram_parts;
  std::size_t expansion_left_ = most_datagram_expansion;
};

}  // namespace

envelope::envelope(envelope_options options) : options_(std::move(options)) {
  for (const key& each : options_.keys) ciphers_.push_back(std::make_shared<cipher>(each));
  if (options_.label.empty()) return;
  append_type(label_layer_, message_type::label);
  append_big_endian<std::uint8_t>(label_layer_, options_.label.size());
  label_layer_ += options_.label;
}

std::size_t envelope::datagram_budget() const noexcept {
  return longest_datagram_filled - label_layer_.size() - (encrypts() ? cipher::overhead : 0) -
         crc_layer_size;
}

std::string envelope::seal_datagram(std::string body, bool with_crc) const {
  if (options_.compress) compress(body);
  if (with_crc) {
    std::string layer;
    append_type(layer, message_type::crc);
    append_big_endian<std::uint32_t>(layer, crc_of(body));
    body.insert(0, layer);
  }
  if (!encrypts()) {
    if (!label_layer_.empty()) body.insert(0, label_layer_);
    return body;
  }
  std::string packet = label_layer_;
  ciphers_.front()->seal(body, options_.label, packet);
  return packet;
}

void envelope::open_datagram(std::string_view packet, opened_datagram& into) const {
  clear_and_trim(into.messages);
  clear_and_trim(into.decrypted);
  into.expanded.clear();
  into.invalid = 1;

  // Without a label of our own, a labelled packet goes on to fail as an unknown type or version.
  if (packet.size() > longest_datagram || !packet.starts_with(label_layer_)) return;
  packet.remove_prefix(label_layer_.size());
  if (decrypt(packet, options_.label, into.decrypted)) {
    packet = {into.decrypted.data(), into.decrypted.size()};
  } else if (!takes_plaintext()) {
    return;
  }
  if (!remove_crc(packet)) return;
  into.invalid = 0;
  unpacker(into).unpack(packet, 0);
}

std::string envelope::seal_stream(const stream_message& message, bool labelled) const {
  std::string body = encode_for_stream(message);
  // A relayed broadcast would be compressed again for each link, which is slower than a LAN.
  if (options_.compress && !std::holds_alternative<extension>(message)) compress(body);
  if (!encrypts()) {
    if (labelled) body.insert(0, label_layer_);
    return body;
  }
  std::string head;
  append_type(head, message_type::encrypted);
  append_big_endian<std::uint32_t>(head, body.size() + cipher::overhead);
  std::string frame = labelled ? label_layer_ + head : head;
  ciphers_.front()->seal(body, head + options_.label, frame);
  return frame;
}

bool envelope::decrypt(std::string_view sealed, std::string_view associated,
                       std::vector<char>& plain) const {
  return std::ranges::any_of(
      ciphers_, [&](const auto& each) { return each->open(sealed, associated, plain); });
}

}  // namespace ringlet::gossip::wire
