#pragma once

#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace ringlet::gossip {

namespace detail {
class topic_queue;
}  // namespace detail

inline constexpr std::size_t longest_topic = 255;
inline constexpr std::size_t longest_broadcast = std::size_t{1} << 20;

struct topic_message {
  std::string sender;  ///< The member's name.
  std::string payload;
};

/// Gets the broadcasts on one topic that reach the node from its making on, the node's own too.
/// One task at a time may use it.
class topic_reader {
 public:
  explicit topic_reader(std::shared_ptr<detail::topic_queue> queue) noexcept;
  topic_reader(topic_reader&& other) noexcept;
  topic_reader& operator=(topic_reader other) noexcept;
  ~topic_reader();

  /// Yields the next message. If some are lost for good, it fails once with `errc::lagged` and then
  /// goes on. After the node's end and the last message it fails with `gossip_errc::stopped`.
  /// Cancelling it consumes nothing.
  task<result<topic_message>> receive();

  /// How many it may have lost, in all.
  std::uint64_t missed() const noexcept;

 private:
  std::shared_ptr<detail::topic_queue> queue_;
};

}  // namespace ringlet::gossip
