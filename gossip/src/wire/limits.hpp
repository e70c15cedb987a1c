// What is read before input is refused. The limits of streams are memberlist's.
#pragma once

#include <cstddef>

namespace ringlet::gossip::wire {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

inline constexpr std::size_t longest_datagram_filled = 1400;
inline constexpr std::size_t longest_datagram = 64 * kibibyte;

// Each of these three is a total for one datagram. A Go node nests two layers, a compound that is
// compressed, and puts at most 255 parts in it.
inline constexpr std::size_t most_datagram_expansion = 256 * kibibyte;
inline constexpr std::size_t most_datagram_layers = 8;
inline constexpr std::size_t most_datagram_parts = 1024;

inline constexpr std::size_t longest_sealed_frame = 20 * mebibyte;

/// Of a user message or an extension on a stream, and of the user state in a push/pull.
inline constexpr std::size_t longest_stream_payload = 20 * mebibyte;

/// Both as it arrives and once it is expanded.
inline constexpr std::size_t longest_stream_message = 40 * mebibyte;
inline constexpr std::size_t most_push_pull_entries = std::size_t{1} << 20;

}  // namespace ringlet::gossip::wire
