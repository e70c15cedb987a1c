// The layer that holds another message in compressed form.
#pragma once

#include <ringlet/result.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace ringlet::gossip::wire {

/// Leaves `message` as it is unless that makes it shorter.
void compress(std::string& message);

/// `message` begins with its type byte. Fails as `lzw_expand` does.
result<> expand(std::string_view message, std::size_t limit, std::string& out);

}  // namespace ringlet::gossip::wire
