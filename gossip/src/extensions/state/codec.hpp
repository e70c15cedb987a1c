// The messages of replicated state, as docs/state.md describes them. Their views are borrowed.
#pragma once

#include <ringlet/gossip/state.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ringlet::gossip::detail::replication {

/// For epochs and versions.
inline constexpr std::uint64_t highest_number = (std::uint64_t{1} << 63) - 1;

/// How much a member's deleted keys may weigh, beside live ones of that weight.
constexpr std::size_t room_for_tombstones(std::size_t weight) noexcept {
  return (weight / 8) + (std::size_t{8} << 10);
}

inline constexpr std::size_t heaviest_update =
    state_limits::per_member + room_for_tombstones(state_limits::per_member);
inline constexpr std::size_t longest_piece = std::size_t{128} << 10;

/// A point in one member's history. Each run of the member has an epoch, and counts its changes.
struct position {
  std::uint64_t epoch = 0;
  std::uint64_t version = 0;

  bool operator==(const position&) const = default;
  bool is_after(const position& other) const noexcept {
    return epoch == other.epoch ? version > other.version : epoch > other.epoch;
  }
};

/// How far the sender's copy of one member's state has got.
struct head {
  std::string_view owner;
  position at;
  std::size_t weight = 0;
};

/// The last change of a key.
struct change {
  std::uint64_t version = 0;
  std::string_view key;
  std::optional<std::string_view> value;

  std::size_t weight() const noexcept {
    return key.size() + value.value_or("").size() + state_limits::key_overhead;
  }
};

struct summary {
  std::uint64_t hash = 0;
  bool wants_reply = false;
};

/// Takes a copy from `base` to `to`. A base of zero makes it the whole state.
struct update {
  head to;
  std::uint64_t base = 0;
  std::uint64_t floor = 0;  ///< The sender has forgotten the deletions up to this version.
  std::vector<change> changes{};

  /// The bytes of its keys and values.
  std::size_t payload_size() const noexcept {
    std::size_t size = 0;
    for (const change& each : changes) size += each.weight() - state_limits::key_overhead;
    return size;
  }
};

struct notice {
  head news;
};

struct survey {};

struct digest {
  std::vector<head> heads;
};

struct request {
  std::vector<head> heads;
};

/// A part of an encoded update.
struct piece {
  bool is_last = false;
  std::string_view bytes;
};

struct finish {
  bool was_busy = false;
};

/// The order gives the numbers on the wire.
using state_message = std::variant<summary, update, notice, survey, digest, request, piece, finish>;

std::string encode(const state_message& message);

/// Nothing if it is malformed or past a limit.
std::optional<state_message> decode(std::string_view bytes);

template <class Message>
std::optional<Message> decode_as(std::string_view bytes) {
  std::optional<state_message> any = decode(bytes);
  Message* wanted = any ? std::get_if<Message>(&*any) : nullptr;
  return wanted ? std::optional(std::move(*wanted)) : std::nullopt;
}

}  // namespace ringlet::gossip::detail::replication
