#pragma once

#include <ringlet/task.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::detail {

class channel_to_peer;
class extension_port;

/// The numbers are on the wire.
enum class service : std::uint8_t { topics, state, aggregates };
inline constexpr std::size_t service_count = 3;

/// Who sent a message. A *peer* is another live member that has announced the extensions.
struct sender_id {
  std::string_view name;

  /// Tells the runs of one name apart. It is the calendar's time at the start, in microseconds, so
  /// a later life has a higher one unless that clock was set back.
  std::uint64_t life;
};

/// A protocol among peers. The node's tasks call it under none of their locks, several at once, so
/// it guards its own state. It may use its port under its own lock.
class extension {
 public:
  extension() = default;
  extension(const extension&) = delete;
  extension& operator=(const extension&) = delete;
  virtual ~extension() = default;

  /// Its tasks, until the node stops. While nobody uses the extension, they must cost nothing.
  virtual task<> run() = 0;

  /// The node has stopped: readers must be told. Other calls may still be under way.
  virtual void on_stop() noexcept {}

  /// The node is about to leave, and waits a moment for this. Cancelling it must end it at once.
  virtual task<> before_leaving() { co_return; }

  // These two come from one task, in order, a moment after the fact. A member that restarts before
  // it is missed stays a peer throughout, and only its `life` tells.

  virtual void on_peer(const std::string& /*name*/, bool /*is_present*/) {}

  /// The up to three peers that this member has chosen. All members' choices together make a random
  /// graph, which is well connected if its links count in both directions, and which a join or a
  /// departure changes in only a few places.
  virtual void on_neighbours(const std::vector<std::string>& /*chosen*/) {}

  /// From one task, and only from peers. False if it is not valid.
  virtual bool on_datagram(const sender_id& /*from*/, std::string_view /*payload*/) {
    return false;
  }

  /// A peer has connected. The channel closes when this ends; no time limit applies.
  virtual task<> on_channel(sender_id /*from*/, channel_to_peer& /*caller*/) { co_return; }
};

std::unique_ptr<extension> make_topics(extension_port port);
std::unique_ptr<extension> make_state(extension_port port);
std::unique_ptr<extension> make_aggregates(extension_port port);

}  // namespace ringlet::gossip::detail
