// The messages of memberlist's protocol. Text and bytes are views of whatever they were decoded
// from, or are to be encoded from.
//
// `extensions`, `check_port` and `refused` are ringlet's own keys. They are written only if they
// are set, and Go nodes ignore them and do not relay them.
#pragma once

#include <ringlet/net/endpoint.hpp>

#include <array>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

namespace ringlet::gossip::wire {

/// Go nodes compare addresses byte for byte, so an IPv4 address keeps the form that it came in.
struct address {
  static address of(const net::endpoint& place) noexcept;
  net::endpoint to_endpoint() const noexcept;  ///< It must not be empty.

  bool empty() const noexcept { return size == 0; }
  bool operator==(const address&) const = default;

  std::array<std::uint8_t, 16> bytes{};
  std::uint16_t port = 0;
  std::uint8_t size = 0;  ///< 0, 4 or 16.
};

/// The lowest, highest and spoken version of the protocol, then the same of the delegate.
using versions = std::array<std::uint8_t, 6>;

struct ping {
  std::uint32_t number = 0;
  std::string_view node{};
  address source{};
  std::string_view source_node{};
  std::uint8_t extensions = 0;  ///< The sender's version of ringlet's extensions. Key `Rl`.
};

struct indirect_ping {
  std::uint32_t number = 0;
  address target{};
  std::string_view node{};
  bool wants_nack = false;
  address source{};
  std::string_view source_node{};
  bool check_port = false;  ///< Also try the target's TCP port. Key `RlCheck`.
};

struct ack {
  std::uint32_t number = 0;
  std::uint8_t extensions = 0;
};

struct nack {
  std::uint32_t number = 0;
  bool refused = false;  ///< The answer to `check_port`. Key `RlRefused`.
};

struct alive {
  std::uint32_t incarnation = 0;
  std::string_view node{};
  address place{};  ///< Never empty.
  std::string_view meta{};
  versions speaks{};
  std::uint8_t extensions = 0;  ///< The subject's.
};

struct accusation {
  std::uint32_t incarnation = 0;
  std::string_view node{};
  std::string_view from{};
};
struct suspect : accusation {};
struct dead : accusation {};

struct user {
  std::string_view payload;
};

/// Type 200, for members that have announced extensions. In a datagram the payload follows the
/// type; on a stream its length, in four bytes, comes between.
struct extension {
  std::string_view payload;
};

struct error {
  std::string_view text;
};

enum class state : std::uint8_t { alive, suspect, dead, left };

struct entry : alive {
  state status = state::alive;
};

struct push_pull {
  bool join = false;
  std::vector<entry> entries{};
  std::string_view user_state{};
};

using datagram_message =
    std::variant<ping, indirect_ping, ack, nack, alive, suspect, dead, user, extension>;
using stream_message = std::variant<ping, ack, push_pull, user, extension, error>;

}  // namespace ringlet::gossip::wire
