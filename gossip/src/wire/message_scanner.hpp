#pragma once

#include <ringlet/result.hpp>

#include "wire/msgpack_map.hpp"

#include <cstddef>
#include <string_view>

namespace ringlet::gossip::wire {

/// Finds the end of one stream message, plain or compressed, which has no length in front of it.
/// Each call resumes where the last one stopped.
class message_scanner {
 public:
  /// `bytes` is all that has arrived, from the type byte on. Yields the size of the message, or
  /// zero if more is needed. Fails with `malformed` or `message_too_long`.
  result<std::size_t> scan(std::string_view bytes);

 private:
  result<bool> scan_head(std::string_view bytes);
  result<bool> scan_value(std::string_view bytes);

  value_scanner values_;
  std::size_t scanned_ = 1;  // The type byte is no msgpack.
  bool has_head_ = false;
  std::size_t entries_left_ = 0;
  std::size_t payload_size_ = 0;
};

}  // namespace ringlet::gossip::wire
