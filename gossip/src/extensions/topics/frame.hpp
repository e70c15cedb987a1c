// What goes over a link of the broadcast tree. docs/broadcast.md has the format.
#pragma once

#include <ringlet/clock.hpp>

#include "extensions/extension.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::detail::topics {

/// How far a member is with one sender's messages, which are numbered from zero.
struct progress {
  sender_id origin{};
  std::uint64_t first = 0;       ///< It holds those from this one on,
  std::uint64_t next = 0;        ///< up to and without this one.
  std::uint64_t settled = 0;     ///< All that it answers for have those below this.
  clock::duration age_before{};  ///< Of the message before `first`.
};

struct carried_message {
  clock::duration age;
  std::string_view topic;
  std::string_view payload;
};

struct section {
  progress state;
  std::uint64_t start = 0;  ///< The number of the first of `messages`.
  std::vector<carried_message> messages;
};

struct frame {
  /// Even if the link is eager, odd if it is lazy. Both ends keep the highest, so they agree even
  /// if a graft and a prune cross.
  std::uint64_t turn = 0;
  std::vector<section> sections;
};

/// The most in one frame.
inline constexpr std::size_t most_senders = 32'768;
inline constexpr std::size_t most_carried = 4096;

std::string encode(const frame& plain);

/// Its views are into `bytes`.
std::optional<frame> decode(std::string_view bytes);

}  // namespace ringlet::gossip::detail::topics
