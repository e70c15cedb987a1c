// LZW as Go's compress/lzw has it, with 8-bit literals and the least significant bit first.
#pragma once

#include <ringlet/result.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace ringlet::gossip::wire {

/// Empty if it would take more than `limit` bytes.
std::optional<std::string> lzw_compress(std::string_view input, std::size_t limit);

/// Fails with `malformed`, or with `message_too_long` rather than make more than `limit` bytes.
/// Even then the size of `out` tells how much work was done.
result<> lzw_expand(std::string_view input, std::size_t limit, std::string& out);

}  // namespace ringlet::gossip::wire
