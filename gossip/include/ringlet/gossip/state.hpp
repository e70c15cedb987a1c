#pragma once

#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ringlet::gossip {

namespace detail {
template <class Item>
class reader_queue;
}  // namespace detail

/// In bytes. A key weighs its own length, its value's, and `key_overhead`.
struct state_limits {
  static constexpr std::size_t longest_key = 255;
  static constexpr std::size_t longest_value = std::size_t{4} << 20;
  static constexpr std::size_t key_overhead = 200;
  static constexpr std::size_t per_member = std::size_t{32} << 20;
  static constexpr std::size_t in_all = std::size_t{1} << 30;
  static constexpr std::size_t unread_changes = std::size_t{64} << 20;
};

/// One of the keys that a member publishes.
struct state_entry {
  std::string owner;  ///< The member's name.
  std::string key;

  /// Empty in a change that deletes the key, as the owner's departure does too.
  std::optional<std::string> value;

  bool operator==(const state_entry&) const = default;
};

/// Reads changes of the replicated state. Of another member's key that changes quickly, values may
/// be skipped. It may outlive its node. If several tasks use it, each change goes to one of them.
class state_reader {
 public:
  /// It is of no use until another is assigned to it.
  state_reader() = default;
  explicit state_reader(std::shared_ptr<detail::reader_queue<state_entry>> from) noexcept
      : queue_(std::move(from)) {}
  state_reader(state_reader&&) noexcept = default;
  state_reader& operator=(state_reader&&) noexcept = default;
  ~state_reader() = default;

  /// Yields the next change, or `gossip_errc::stopped` after the last of a node that has stopped.
  /// A reader that falls behind by `state_limits::unread_changes` loses the oldest, gets
  /// `errc::lagged` once, and can watch again for a fresh start. Cancelling it consumes nothing.
  task<result<state_entry>> receive();

  /// Fails with `errc::channel_empty` where `receive` would wait.
  result<state_entry> try_receive();

 private:
  std::shared_ptr<detail::reader_queue<state_entry>> queue_;
};

/// The keys of all members at one moment, and every change from that moment on.
struct state_subscription {
  std::vector<state_entry> entries;  ///< Sorted by owner, and then by key.
  state_reader changes;
};

}  // namespace ringlet::gossip
