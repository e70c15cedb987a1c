#pragma once

#include <ringlet/gossip/options.hpp>
#include <ringlet/result.hpp>

#include <cstddef>

namespace ringlet::gossip::detail {

inline constexpr std::size_t most_keys = 16;

result<> check(const node_options& options);

}  // namespace ringlet::gossip::detail
