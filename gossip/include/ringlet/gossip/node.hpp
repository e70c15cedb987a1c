#pragma once

#include <ringlet/error.hpp>
#include <ringlet/gossip/aggregate.hpp>
#include <ringlet/gossip/error.hpp>
#include <ringlet/gossip/member.hpp>
#include <ringlet/gossip/options.hpp>
#include <ringlet/gossip/reader.hpp>
#include <ringlet/gossip/state.hpp>
#include <ringlet/gossip/topics.hpp>
#include <ringlet/io/bytes.hpp>
#include <ringlet/task.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip {

namespace detail {
class engine;
}  // namespace detail

using member_reader = reader<member_event>;

/// The members at one moment, and every change from that moment on.
struct subscription {
  std::vector<member> members;

  /// A reader that falls behind gets `errc::lagged`, and can subscribe again for a fresh start.
  member_reader events;
};

struct node_stats {
  std::size_t live_members = 0;      ///< Alive or suspect, itself included.
  std::size_t departed_members = 0;  ///< Those that it remembers as failed or left.
  std::size_t queued_broadcasts = 0;

  /// From 0 to 7. It rises while the node doubts its own network or speed, and slows its probes.
  unsigned health = 0;

  std::uint64_t datagrams_sent = 0;
  std::uint64_t datagrams_received = 0;

  /// Datagrams, parts of them and streams that were malformed, too large, or for another cluster.
  std::uint64_t invalid_inputs = 0;

  /// Messages for the application that found its inbox full.
  std::uint64_t dropped_messages = 0;

  /// Copies of epidemic broadcasts that it has sent: its own, relayed ones and repairs.
  std::uint64_t broadcast_copies = 0;
};

/// This process's place in a cluster whose members find each other, and notice each other's end,
/// by gossip. It speaks the protocol of HashiCorp's memberlist.
///
/// Its tasks run in the background at high priority. Any task of the same runtime may call any
/// function at any time, and any thread may call those that need no await. Destroying it without
/// `leave` looks like a crash to the others.
class node {
 public:
  static constexpr std::size_t longest_meta = 512;

  /// 128 bytes fewer if the node encrypts.
  static constexpr std::size_t longest_reliable_message = std::size_t{20} << 20;

  /// Binds the port, and starts as a cluster of one.
  static task<result<node>> start(node_options options);

  node(node&& other) noexcept;
  node& operator=(node other) noexcept;
  ~node();

  /// Exchanges members with all of `seeds` at once, and yields how many answered. Each is a name
  /// or an address, with a port that defaults to 7946; every address of a name counts. If none
  /// answers, it tries again until `patience` is over, and then yields the most telling error.
  /// A wrong key, version or seed is not tried again. Cancelling it may leave the node joined.
  task<result<std::size_t>> join(std::vector<std::string> seeds,
                                 delay patience = std::chrono::seconds(30));

  /// Tells the cluster, waits until that has been gossiped, and stops. Cancelling it stops at once.
  task<> leave();

  /// Closes the port, and tells nobody. Calls that can fail then do so with `gossip_errc::stopped`.
  void stop() noexcept;

  member self() const;

  /// Those that are alive or suspect, this one included, sorted by name.
  std::vector<member> members() const;
  subscription subscribe();

  result<> set_meta(std::string meta);

  /// Sends one datagram, which may be lost. Cancelling it sends nothing.
  task<result<>> send(std::string to, std::string payload);

  /// Sends over a connection of its own, and waits until the peer has closed that. After an error
  /// or a cancellation, the peer has got either all of it or nothing.
  task<result<>> send_reliable(std::string to, std::string payload);

  /// Lets `payload` ride on gossip to random members, as often as news of a member does. They do
  /// not pass it on, and may get it twice or never. At most 4,096 wait.
  result<> queue_broadcast(std::string payload);

  /// The limit for `send` and `queue_broadcast`: what fits a packet of 1,400 bytes.
  std::size_t longest_datagram() const noexcept;

  /// Yields the next message. The inbox holds 4,096 messages or 64 MiB. Past that, streams wait for
  /// room and datagrams are dropped, and one call then yields `errc::lagged`. Cancelling it
  /// consumes nothing.
  task<result<message>> receive();

  /// To rotate keys, add the new one on every member, then use it on every member, and then remove
  /// the old one. A node that started without a key cannot get one.
  result<> add_key(const key& added);
  result<> use_key(const key& primary);
  result<> remove_key(const key& removed);

  node_stats stats() const;

  // The rest works among ringlet members. Others in the cluster see none of it.

  // Epidemic broadcast.

  /// Sends `payload` to every member, each of which gets it once, in this node's order. It waits
  /// while the cluster is too far behind. Cancelling it sends nothing.
  task<result<>> broadcast(std::string topic, std::string payload);

  /// If `topic` is empty or too long, the reader yields `gossip_errc::bad_topic`.
  topic_reader subscribe(std::string topic);

  // Replicated state.

  /// Publishes one of this member's own keys, within `state_limits`. A call that changes nothing
  /// succeeds, and sends nothing.
  result<> set(std::string key, std::string value);
  result<> erase(std::string_view key);

  /// The newest value of a member's key that has reached this one.
  std::optional<std::string> get(std::string_view owner, std::string_view key) const;
  state_subscription watch_state();

  // Aggregation by push-sum.

  /// Sets this member's share of the aggregate of that name. aggregate.hpp has the limits.
  result<> set_value(std::string name, double value);

  /// Takes this member out of that aggregate, if it is in it. It still relays and can read.
  result<> clear_value(std::string_view name);

  /// This member's estimate, which may lag a moment behind even its own `set_value`.
  estimate aggregate(std::string_view name) const;

 private:
  explicit node(std::shared_ptr<detail::engine> started) noexcept;
  const std::shared_ptr<detail::engine>& engine() const noexcept;

  std::shared_ptr<detail::engine> engine_;
};

}  // namespace ringlet::gossip
