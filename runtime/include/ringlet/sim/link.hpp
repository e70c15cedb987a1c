#pragma once

#include <ringlet/clock.hpp>

#include <chrono>
#include <cstdint>

namespace ringlet::sim {

/// One direction between two hosts. Chances are from 0 to 1, and times at most 24 hours. A packet
/// is a datagram or a TCP segment; TCP repairs loss, duplication and reordering, at a cost in time.
struct link {
  /// The least time that a packet takes.
  delay latency = std::chrono::microseconds(200);

  /// Each packet takes up to this much longer, drawn uniformly, but overtakes no other by it.
  delay jitter = std::chrono::microseconds(100);

  /// The chance that a packet vanishes.
  double loss = 0;

  /// The chance that a packet arrives twice.
  double duplication = 0;

  /// The chance that a packet is held back by one to four times `latency + jitter`, or times
  /// 100 microseconds if that is more, while later ones pass it.
  double reordering = 0;

  /// The chance that a TCP read or write moves only some of the bytes that it could, at least one.
  double short_transfers = 0;

  /// The chance, for each TCP segment, that its connection is reset at both ends.
  double resets = 0;
};

/// What has been sent, loopback included. Everything counts for the host that sent it.
struct traffic {
  std::uint64_t datagrams_sent = 0;

  /// Those that reached a socket's queue. A duplicate counts again.
  std::uint64_t datagrams_delivered = 0;

  /// The payload of the datagrams that were sent.
  std::uint64_t datagram_bytes = 0;

  /// The payload of TCP, without retransmissions.
  std::uint64_t stream_bytes = 0;

  /// TCP connections that were established. They count for the host that connected.
  std::uint64_t connections = 0;

  /// Packets of any kind that met loss, a partition, a full queue, or no host with power.
  std::uint64_t packets_lost = 0;
};

}  // namespace ringlet::sim
