// What one node shares with the cluster, and what it remembers of the cluster for its page.
#pragma once

#include <ringlet/gossip/node.hpp>
#include <ringlet/options.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

namespace examples {

/// Any task may call it at any time.
class dashboard {
 public:
  static constexpr std::size_t longest_message = 1024;

  /// Publishes where this node's page is, and how its workers are scheduled.
  dashboard(ringlet::gossip::node& node, ringlet::net::endpoint page, ringlet::scheduling mode);

  void count_request() noexcept { requests_.fetch_add(1, std::memory_order_relaxed); }

  /// Keeps it up to date until it is cancelled.
  ringlet::task<> follow_cluster(ringlet::gossip::subscription members,
                                 ringlet::gossip::topic_reader messages);

  /// All that the page shows.
  std::string to_json() const;

 private:
  using time_point = ringlet::clock::time_point;

  struct sample {
    time_point time;
    std::uint64_t requests = 0;  ///< This node's, so far.
    ringlet::gossip::estimate cluster_rate{};
  };
  struct departure {
    time_point time;
    ringlet::gossip::member_event event;
  };
  struct note {
    time_point time;
    ringlet::gossip::topic_message message;
  };

  ringlet::task<> share_rate();
  ringlet::task<> record_messages(ringlet::gossip::topic_reader reader);
  ringlet::task<> record_departures(ringlet::gossip::subscription watched);

  // These need the lock.
  std::string members_json() const;
  std::string history_json() const;
  std::string messages_json() const;

  ringlet::gossip::node& node_;
  const char* mode_;
  std::atomic<std::uint64_t> requests_{0};

  /// Guards the rest. It is never held across an await, so a plain mutex will do.
  mutable std::mutex mutex_;
  double own_rate_ = 0;
  std::uint64_t missed_messages_ = 0;
  std::deque<sample> samples_;
  std::deque<departure> departures_;
  std::deque<note> notes_;
};

}  // namespace examples
