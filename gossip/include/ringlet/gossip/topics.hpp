#pragma once

#include <ringlet/gossip/reader.hpp>

#include <cstddef>
#include <string>

namespace ringlet::gossip {

inline constexpr std::size_t longest_topic = 255;
inline constexpr std::size_t longest_broadcast = std::size_t{1} << 20;

struct topic_message {
  std::string sender;  ///< The member's name.
  std::string payload;
};

/// Gets the broadcasts on one topic that reach the node, the node's own too.
using topic_reader = reader<topic_message>;

}  // namespace ringlet::gossip
