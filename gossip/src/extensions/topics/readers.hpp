#pragma once

#include <ringlet/gossip/topics.hpp>

#include "extensions/topics/tree.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

namespace ringlet::gossip::detail {

inline bool is_valid_topic(std::string_view topic) noexcept {
  return !topic.empty() && topic.size() <= longest_topic;
}

/// A node's readers, who keep it alive. Any thread may use it.
class topic_readers {
 public:
  void deliver(std::span<const topics::tree::delivery> due);

  /// What the readers hold can still be taken.
  void close() noexcept;

  static topic_reader add(std::shared_ptr<topic_readers> self, std::string topic);

 private:
  friend class topic_queue;

  std::mutex mutex_;  ///< Guards the queues too.
  std::multimap<std::string, topic_queue*, std::less<>> queues_;
  bool is_closed_ = false;
};

}  // namespace ringlet::gossip::detail
