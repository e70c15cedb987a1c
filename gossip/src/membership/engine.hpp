#pragma once

#include <ringlet/event.hpp>
#include <ringlet/gossip/node.hpp>
#include <ringlet/net/tcp_listener.hpp>
#include <ringlet/net/udp.hpp>
#include <ringlet/semaphore.hpp>
#include <ringlet/spawn.hpp>

#include "extensions/extension.hpp"
#include "membership/inbox.hpp"
#include "membership/membership.hpp"
#include "membership/replies.hpp"
#include "settling_lock.hpp"
#include "wire/envelope.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace ringlet::gossip::detail {

template <class Item>
class reader_set;

/// What a `node` and its tasks share. The tasks keep it alive until they have ended.
///
/// `mutex_` guards the members below it, and is never held across an await or a call of the
/// application. All else is constant or safe by itself.
class engine {
 public:
  /// Of the streams that it serves at once. The extensions' channels have no time limit and may
  /// come from every peer together, so they leave room for joins, exchanges and probes.
  static constexpr std::size_t most_connections = 1024;
  static constexpr std::size_t most_channels = most_connections / 2;

  class [[nodiscard]] access : settling_lock<engine> {
   public:
    explicit access(engine& of) : settling_lock(of) {}

    membership& operator*() const noexcept { return owner().state_; }
    membership* operator->() const noexcept { return &owner().state_; }
  };

  /// `chosen` are valid, and `advertised` is where others reach `port`.
  engine(node_options chosen, net::udp_socket port, const net::endpoint& advertised);

  /// Starts the tasks.
  static void launch(const std::shared_ptr<engine>& self, net::tcp_listener listener);
  void stop() noexcept;
  bool has_stopped() const noexcept { return has_stopped_; }

  /// Yields an empty value if there is no callback, or if the node has stopped: what the callback
  /// refers to may then be gone.
  template <class Value, class Parameter>
  Value call_application(const std::function<Value(Parameter)>& callback,
                         std::type_identity_t<Parameter> argument) const {
    const std::scoped_lock guard(calling_);
    return callback && !has_stopped_ ? callback(argument) : Value();
  }

  /// Asks `accept_member`, so it is not for under the lock.
  bool accepts(const wire::alive& news) const;

  access state() { return access(*this); }
  subscription subscribe();

  std::shared_ptr<const wire::envelope> layers();
  result<> change_keys(const std::function<result<>(std::vector<key>&)>& edit);

  /// An encrypted frame has the same limit as a payload, and holds the head and `beside` too.
  std::size_t longest_stream_payload(std::size_t beside = 0) const noexcept;

  /// A ping from this node, whose views last as long as `target` does.
  wire::ping ping_for(std::string_view target, std::uint32_t number) const noexcept {
    return {number, target, address, options.name, extensions_version};
  }

  template <class Extension = extension>
  Extension& extension_for(service which) const noexcept {
    return static_cast<Extension&>(*extensions.at(static_cast<std::size_t>(which)));
  }

  const node_options options;
  const std::uint64_t life;
  const wire::address address;
  net::udp_socket socket;
  reply_router replies;
  inbox messages;
  semaphore room_for_channels{most_channels};

  // Each is set while its task has work. The task resets it under the lock.
  event letters_due, gossip_due, deadline_moved, some_departed, peers_changed;
  event ended;

  std::atomic<std::uint64_t> datagrams_sent{0}, datagrams_received{0}, invalid_inputs{0};
  std::atomic<std::uint64_t> broadcast_copies{0};
  std::atomic<std::size_t> stream_memory{0};
  std::array<std::unique_ptr<extension>, service_count> extensions;

 private:
  class presence;
  friend settling_lock<engine>;

  static task<> run(presence running, net::tcp_listener listener);

  /// Publishes the events, and wakes the tasks that have work.
  void settle();

  const std::shared_ptr<reader_set<member_event>> readers_;  ///< They all have the empty topic.
  std::atomic<bool> has_stopped_{false};
  mutable std::recursive_mutex calling_;  ///< A callback may stop the node.

  std::mutex mutex_;
  std::shared_ptr<const wire::envelope> layers_;
  membership state_;
  clock::time_point known_deadline_ = clock::time_point::max();
  join_handle<> tasks_;
};

}  // namespace ringlet::gossip::detail
