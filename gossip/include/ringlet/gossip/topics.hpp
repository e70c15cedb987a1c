#pragma once

#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace ringlet::gossip {

namespace detail {
template <class Item>
class reader_queue;
}  // namespace detail

inline constexpr std::size_t longest_topic = 255;
inline constexpr std::size_t longest_broadcast = std::size_t{1} << 20;

struct topic_message {
  std::string sender;  ///< The member's name.
  std::string payload;
};

/// Gets the broadcasts on one topic that reach the node from its making on, the node's own too.
/// It may outlive its node. If several tasks use it, each message goes to one of them.
class topic_reader {
 public:
  /// It is of no use until another is assigned to it.
  topic_reader() = default;
  explicit topic_reader(std::shared_ptr<detail::reader_queue<topic_message>> from) noexcept
      : queue_(std::move(from)) {}
  topic_reader(topic_reader&&) noexcept = default;
  topic_reader& operator=(topic_reader&&) noexcept = default;
  ~topic_reader() = default;

  /// Yields the next message. If some are lost for good, it fails once with `errc::lagged` and then
  /// goes on. After the node's end and the last message it fails with `gossip_errc::stopped`.
  /// Cancelling it consumes nothing.
  task<result<topic_message>> receive();

  /// Fails with `errc::channel_empty` where `receive` would wait.
  result<topic_message> try_receive();

  /// How many it may have lost, in all.
  std::uint64_t missed() const noexcept;

 private:
  std::shared_ptr<detail::reader_queue<topic_message>> queue_;
};

}  // namespace ringlet::gossip
