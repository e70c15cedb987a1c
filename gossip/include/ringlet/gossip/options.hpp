#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/gossip/key.hpp>
#include <ringlet/gossip/member.hpp>
#include <ringlet/net/endpoint.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ringlet::gossip {

/// The pace of the protocol, with memberlist's meanings. The defaults are its LAN profile.
struct profile {
  static profile lan() noexcept { return {}; }
  static profile wan() noexcept;
  static profile local() noexcept;

  clock::duration probe_interval = std::chrono::seconds(1);
  clock::duration probe_timeout = std::chrono::milliseconds(500);
  unsigned indirect_checks = 3;  ///< Members that are asked to probe one that did not answer.

  /// A suspect has at least this many probe intervals to answer, times log10 of the members.
  unsigned suspicion_multiplier = 4;

  /// News is sent this many times, for each digit of the number of members.
  unsigned retransmit_multiplier = 4;

  clock::duration gossip_interval = std::chrono::milliseconds(200);
  unsigned gossip_nodes = 3;

  /// For this long, a member's end is part of every exchange of members.
  clock::duration gossip_to_the_dead = std::chrono::seconds(30);

  /// Between two exchanges of all members with a random one. It grows past 32 members.
  clock::duration push_pull_interval = std::chrono::seconds(30);
  clock::duration stream_timeout = std::chrono::seconds(10);
};

/// The versions of the application's own protocol. Members must have one in common.
struct delegate_versions {
  std::uint8_t lowest = 0;
  std::uint8_t highest = 0;
  std::uint8_t spoken = 0;
};

struct node_options {
  /// Unique in the cluster, from 1 to 255 bytes.
  std::string name;

  /// For UDP and TCP alike. Port 0 picks a free one.
  net::endpoint bind = net::endpoint::loopback(7946);

  /// Where others reach it, if that is not `bind`. Port 0 stands for the one that was bound.
  std::optional<net::endpoint> advertise{};

  /// Up to 512 bytes that every member learns.
  std::string meta{};

  /// The first encrypts, and each is tried for decrypting. At most 16.
  std::vector<key> keys{};

  /// Lets it bind or advertise an address other than loopback without a key. Anybody who reaches
  /// the port can then join, read, and speak for any member.
  bool allow_plaintext = false;

  /// For moving a running cluster from plaintext to a key. False: it also takes what is not
  /// encrypted, and sends plaintext, in that order. Either counts as having no key.
  bool verify_incoming = true;
  bool verify_outgoing = true;

  /// Keeps clusters apart: only nodes with the same label hear each other. At most 255 bytes.
  std::string label{};

  profile timing{};
  bool compress = true;
  delegate_versions versions{};

  /// How long it keeps trying members that failed, which is how a partition heals.
  delay reconnect_for = std::chrono::hours(24);

  /// How far a reader of events may fall behind.
  std::size_t event_capacity = 16384;

  // The node's tasks call these one at a time, and never after `stop` has returned. They may
  // use the node, and must not block.

  /// Up to 20 MiB to send along with each exchange of members. The peer receives it as a message.
  std::function<std::string(bool joining)> local_state{};

  /// Sees the live members of the other side of a join, whichever side began it. False vetoes it.
  /// Members that it hears of in other ways are not put to it.
  std::function<bool(std::span<const member> others)> accept_join{};

  /// Sees every piece of news that another member is alive, however it came, and so each member
  /// many times. If it says false or throws, this node ignores that news, and so does not list a
  /// stranger. The stranger is not told, and can still send it messages: only keys keep it out.
  std::function<bool(const member& other)> accept_member{};
};

}  // namespace ringlet::gossip
