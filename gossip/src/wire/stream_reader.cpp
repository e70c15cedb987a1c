#include "wire/stream_reader.hpp"

#include <ringlet/gossip/error.hpp>

#include "wire/bytes.hpp"
#include "wire/compression.hpp"
#include "wire/decode.hpp"
#include "wire/limits.hpp"
#include "wire/message_type.hpp"

#include <utility>

namespace ringlet::gossip::wire {

namespace {

constexpr std::size_t sealed_head_size = 1 + sizeof(std::uint32_t);

/// An idle connection keeps no more than this.
constexpr std::size_t most_kept = 16 * kibibyte;

/// The size of the frame at the front, or zero if it is not all there.
result<std::size_t> sealed_frame_size(std::string_view bytes) {
  if (bytes.size() < sealed_head_size) return 0U;
  const std::size_t size = read_big_endian<std::uint32_t>(bytes.substr(1));
  if (size > longest_sealed_frame) return gossip_errc::message_too_long;
  return bytes.size() - sealed_head_size < size ? 0 : sealed_head_size + size;
}

/// The message at the front of what came out of a layer, which can never grow.
result<std::string_view> whole_message(std::string_view bytes) {
  const auto size = message_scanner().scan(bytes);
  if (!size) return size.error();
  if (*size == 0) return gossip_errc::malformed;
  return bytes.substr(0, *size);
}

}  // namespace

stream_reader::stream_reader(bool labelled) : awaits_label_(labelled) {}

void stream_reader::feed(std::string_view bytes) {
  if (failure_) return;
  release();
  arrived_.insert(arrived_.end(), bytes.begin(), bytes.end());
}

result<std::optional<stream_message>> stream_reader::next(const envelope& layers) {
  if (failure_) return failure_;
  release();
  const auto size = find_frame(layers);
  if (size && *size == 0) return std::optional<stream_message>();
  auto message = size ? open_frame(unread().substr(0, *size), layers) : size.error();
  if (!message) {
    failure_ = message.error();
    consumed_ = arrived_.size();
    release();
    return failure_;
  }
  consumed_ += *size;
  scanner_ = {};
  return std::optional(*std::move(message));
}

std::size_t stream_reader::size() const noexcept {
  return arrived_.capacity() + decrypted_.capacity() + (expanded_ ? expanded_->capacity() : 0);
}

std::string_view stream_reader::unread() const noexcept {
  return {arrived_.data() + consumed_, arrived_.size() - consumed_};
}

void stream_reader::release() {
  expanded_.reset();
  decrypted_ = std::vector<char>();

  // Moving no more than was consumed keeps the time linear when many messages arrive together.
  if (consumed_ == 0 || consumed_ < unread().size()) return;
  arrived_.erase(arrived_.begin(), arrived_.begin() + static_cast<std::ptrdiff_t>(consumed_));
  consumed_ = 0;
  if (arrived_.capacity() > most_kept) arrived_.shrink_to_fit();
}

result<std::size_t> stream_reader::find_frame(const envelope& layers) {
  if (awaits_label_ && !unread().empty()) {
    const std::string_view expected = layers.label_layer();
    const std::string_view found = unread().substr(0, expected.size());
    if (!expected.starts_with(found)) return gossip_errc::wrong_label;
    if (found.size() < expected.size()) return 0U;
    consumed_ += found.size();
    awaits_label_ = false;
  }
  const std::string_view bytes = unread();
  if (bytes.empty()) return 0U;
  if (has_type(bytes, message_type::label)) return gossip_errc::wrong_label;
  if (has_type(bytes, message_type::encrypted)) {
    if (layers.options().keys.empty()) return gossip_errc::peer_encrypts;
    return sealed_frame_size(bytes);
  }
  if (!layers.takes_plaintext()) return gossip_errc::peer_is_plaintext;
  return scanner_.scan(bytes);
}

result<stream_message> stream_reader::open_frame(std::string_view frame, const envelope& layers) {
  result<std::string_view> message = frame;
  if (has_type(frame, message_type::encrypted)) {
    const std::string associated =
        std::string(frame.substr(0, sealed_head_size)) + layers.options().label;
    if (!layers.decrypt(frame.substr(sealed_head_size), associated, decrypted_))
      return gossip_errc::wrong_key;
    message = whole_message({decrypted_.data(), decrypted_.size()});
  }
  if (message && has_type(*message, message_type::compressed)) {
    expanded_ = std::make_unique<std::string>();
    if (const auto done = expand(*message, longest_stream_message, *expanded_); !done)
      return done.error();
    message = whole_message(*expanded_);
  }
  return message.and_then(decode_from_stream);
}

}  // namespace ringlet::gossip::wire
