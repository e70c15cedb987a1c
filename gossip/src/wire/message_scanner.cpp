#include "wire/message_scanner.hpp"

#include <ringlet/gossip/error.hpp>

#include "wire/decode.hpp"
#include "wire/limits.hpp"
#include "wire/message_type.hpp"

namespace ringlet::gossip::wire {

result<std::size_t> message_scanner::scan(std::string_view bytes) {
  if (bytes.empty()) return 0U;
  while (!has_head_ || entries_left_ > 0) {
    const result<bool> is_whole = has_head_ ? scan_value(bytes) : scan_head(bytes);
    if (!is_whole) return is_whole.error();
    if (!*is_whole) return 0U;
    if (has_head_) --entries_left_;
    has_head_ = true;
  }
  const std::size_t size = scanned_ + payload_size_;
  if (size > longest_stream_message) return gossip_errc::message_too_long;
  return size <= bytes.size() ? size : 0;
}

result<bool> message_scanner::scan_head(std::string_view bytes) {
  switch (type_of(bytes)) {
    case message_type::extension:
      scanned_ = 1 + sizeof(std::uint32_t);
      if (bytes.size() < scanned_) return false;
      break;
    case message_type::ping:
    case message_type::ack:
    case message_type::push_pull:
    case message_type::user:
    case message_type::compressed:
    case message_type::error:
      if (auto is_whole = scan_value(bytes); !is_whole.value_or(false)) return is_whole;
      break;
    default:
      return gossip_errc::malformed;
  }
  const auto head = read_stream_head(bytes);
  if (!head) return head.error();
  entries_left_ = head->entries;
  payload_size_ = head->payload_size;
  return true;
}

result<bool> message_scanner::scan_value(std::string_view bytes) {
  std::string_view rest = bytes.substr(scanned_);
  const auto outcome = values_.skip(rest);
  scanned_ = bytes.size() - rest.size();
  if (outcome == value_scanner::outcome::malformed) return gossip_errc::malformed;
  const bool is_whole = outcome == value_scanner::outcome::complete;
  if (scanned_ + (is_whole ? 0 : declared_long_size(rest)) > longest_stream_message)
    return gossip_errc::message_too_long;
  return is_whole;
}

}  // namespace ringlet::gossip::wire
