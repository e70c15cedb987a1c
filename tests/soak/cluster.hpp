#pragma once

#include <ringlet/gossip/node.hpp>

#include "peer.hpp"

#include <map>
#include <mutex>
#include <utility>

namespace soak {

/// A peer's part in the gossip: it broadcasts, sets keys and sends, and checks what others did.
class cluster {
 public:
  cluster(setting& given, ringlet::gossip::node joined);

  /// Cancelling any of these abandons it.
  static task<ringlet::gossip::node> start_node(const setting& given);
  task<> run(dice luck);

  /// While the load is paused: a last broadcast and change, which every member must get.
  task<> mark();

  /// Adds what must agree between the members once they have converged.
  void read(readings& into);

 private:
  using keys = std::map<std::pair<std::string, std::string>, std::string>;

  struct progress {
    std::uint64_t serial;
    std::uint64_t losses;  ///< Those that had been reported when it came.
  };

  task<result<>> broadcast_next(std::string_view payload);
  task<> speak(dice luck);
  task<> hear_broadcasts(dice luck);
  task<> follow_state(dice luck);
  task<> hear_messages(dice luck);
  task<> count_failures();
  void note_broadcast(const ringlet::gossip::topic_message& heard);

  setting& given_;
  ringlet::gossip::node node_;
  ringlet::gossip::topic_reader topic_;
  ringlet::gossip::state_subscription state_;

  /// Of its last broadcast. The upper half is the life.
  std::atomic<std::uint64_t> serial_;

  std::mutex mutex_;
  std::array<std::map<std::uint64_t, progress>, peer_count> heard_;  ///< By sender and life.
  std::uint64_t losses_ = 0;
  keys mirror_;  ///< Made from the changes alone.
};

}  // namespace soak
