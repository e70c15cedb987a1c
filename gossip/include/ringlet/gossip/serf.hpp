#pragma once

#include <ringlet/gossip/node.hpp>
#include <ringlet/spawn.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip {

namespace serf {
struct session;
}  // namespace serf

using serf_tags = std::map<std::string, std::string>;

/// The tags in a member's meta. As in Serf, a meta that is not marked as tags is the tag `role`.
/// Fails with `gossip_errc::malformed`.
result<serf_tags> parse_tags(std::string_view meta);

/// What `serf event NAME PAYLOAD` sends.
struct user_event {
  std::string name;
  std::string payload{};

  /// Lets a Serf agent skip it for a later event of the same name. This node skips none.
  bool may_coalesce = false;

  bool operator==(const user_event&) const = default;
};

/// A member of a cluster of HashiCorp's Serf, which refuses a plain `node`. It has tags, sends and
/// receives user events, and passes on the rest of Serf's gossip. It answers no queries.
///
/// The rules for calling and destroying it are those of `node`.
class serf_node {
 public:
  /// Serf's default limit for an event, with about 30 bytes of encoding.
  static constexpr std::size_t longest_event = 512;

  /// Serf mode decides the `meta`, `versions` and `local_state` of `options`: setting one is
  /// `std::errc::invalid_argument`. The tags must fit `node::longest_meta`.
  static task<result<serf_node>> start(node_options options, serf_tags tags = {});

  serf_node(serf_node&& other) noexcept;
  serf_node& operator=(serf_node other) noexcept;
  ~serf_node();

  /// Like `node::join`, also when cancelled. Events from before the join are not delivered.
  task<result<std::size_t>> join(std::vector<std::string> seeds,
                                 delay patience = std::chrono::seconds(30));

  /// Like `node::leave`, also when cancelled, but Serf then lists it as left and not as failed.
  task<> leave();

  /// Replaces all of them.
  result<> set_tags(const serf_tags& tags);

  /// Gossips `event` to every member, this one included.
  result<> send_event(user_event event);

  /// Yields the next user event; each comes once. A reader that is 8,192 behind misses the oldest,
  /// and gets `errc::lagged`. Cancelling it consumes nothing.
  task<result<user_event>> receive();

  /// How many messages and states it has dropped as malformed, or of a type that it does not take.
  std::uint64_t invalid_messages() const noexcept;

  /// For members, their events, keys and statistics. Its messages and its meta are Serf's, so do
  /// not send, receive, join or leave through it.
  node& base() noexcept;

 private:
  explicit serf_node(std::shared_ptr<serf::session> started);
  const std::shared_ptr<serf::session>& session() const noexcept;

  std::shared_ptr<serf::session> session_;
  join_handle<void> listener_;
};

}  // namespace ringlet::gossip
