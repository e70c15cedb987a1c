#pragma once

#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace ringlet::gossip {

namespace detail {
template <class Item>
class reader_queue;
}  // namespace detail

/// Reads one kind of a node's news, from its making on: changes of members, broadcasts, or changes
/// of the state. A slow one holds nobody up, and loses the oldest. It may outlive its node. If
/// several tasks use it, each item goes to one of them.
template <class Item>
class reader {
 public:
  /// It is of no use until another is assigned to it.
  reader() = default;
  explicit reader(std::shared_ptr<detail::reader_queue<Item>> from) noexcept
      : queue_(std::move(from)) {}
  reader(reader&&) noexcept = default;
  reader& operator=(reader&&) noexcept = default;
  ~reader() = default;

  /// Yields the next item. If some are lost for good, it fails once with `errc::lagged` and then
  /// goes on. After the node's end and the last item it fails with `gossip_errc::stopped`.
  /// Cancelling it consumes nothing.
  task<result<Item>> receive();

  /// Fails with `errc::channel_empty` where `receive` would wait.
  result<Item> try_receive();

  /// How many it may have lost, in all.
  std::uint64_t missed() const noexcept;

 private:
  std::shared_ptr<detail::reader_queue<Item>> queue_;
};

}  // namespace ringlet::gossip
