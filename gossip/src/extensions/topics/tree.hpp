#pragma once

#include <ringlet/gossip/options.hpp>

#include "extensions/topics/frame.hpp"
#include "extensions/topics/history.hpp"

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace ringlet::gossip::detail::topics {

/// One member's decisions in a Plumtree. It does no I/O, and is not safe for threads.
///
/// Links keep order and lose nothing, so a link needs no queue: only, for each sender, a place in
/// that sender's history. An eager link is sent the messages, and a lazy one only how far they go.
class tree {
 public:
  using link_id = std::size_t;
  using time_point = clock::time_point;

  static constexpr std::size_t send_window = std::size_t{2} << 20;
  static constexpr std::size_t repair_budget = std::size_t{32} << 20;
  static constexpr std::size_t most_held = std::size_t{256} << 20;

  /// What the readers are due, in order. With no message, it says how many were lost.
  struct delivery {
    shared_content message;
    std::uint64_t lost = 0;
  };

  tree(sender_id self, const profile& timing, time_point now) noexcept;

  /// Messages that were sent before this are relayed, but not delivered or missed.
  void deliver_from(time_point since) noexcept { since_ = std::max(since_, since); }

  /// A member that has peers, but no link yet, counts none of its messages as settled.
  void set_alone(bool is_alone);

  /// Whether its messages have waited in vain for any link, so that the sender waits no longer.
  bool is_cut_off() const noexcept { return is_cut_off_; }

  bool has_room() const;
  void publish(std::string topic, std::string payload, time_point now);

  /// Whether every neighbour has all of this member's own messages.
  bool is_flushed() const;

  /// Senders wait for an `awaited` link from now on, and for another once it has been heard.
  link_id open(bool awaited, time_point now);
  void close(link_id id, time_point now);

  /// False if the frame cannot follow those before it. The link must then be closed.
  bool receive(link_id from, const frame& heard, time_point now);

  bool has_output(link_id id) const;

  /// Its views last until the next call of anything else.
  frame take_output(link_id id, time_point now);

  /// Whether it has owed an answer for too long, and should be closed.
  bool is_stuck(link_id id) const { return links_[id].is_stuck; }
  bool was_heard(link_id id) const { return links_[id].was_heard; }

  /// Announces, repairs and forgets. It is due at `next_tick`, which any call may bring forward.
  void tick(time_point now, const std::function<bool(std::string_view)>& is_peer);
  time_point next_tick() const noexcept { return std::min(next_round_, next_sweep_); }

  std::size_t held() const noexcept { return held_; }
  std::size_t sender_count() const noexcept { return streams_.size(); }

  std::vector<delivery> deliveries;

 private:
  static constexpr int retention = 60;  ///< In probe intervals.
  static constexpr link_id no_link = SIZE_MAX;
  static constexpr time_point never = time_point::max();

  /// Where one link stands in one stream.
  struct position {
    std::uint64_t first = 0, next = 0, settled = 0;  ///< As the neighbour said last.
    time_point dropped_until{};
    std::uint64_t pushed = 0;  ///< It has those below this, or they are on their way.
    std::uint64_t told_first = 0, told_next = 0, told_settled = 0;
    bool is_due = false;
  };

  /// The messages of one life of one sender.
  struct stream {
    sender_id origin{};
    history messages;
    std::uint64_t settled = 0;
    std::vector<position> positions;  ///< By link.
    link_id parent = no_link;         ///< Where they come from.

    /// Since when a neighbour has been ahead, with none arriving.
    time_point starved_since = never;

    /// Its sender is long gone, so it is no longer announced.
    bool is_retired = false;
  };

  struct link {
    bool is_eager() const noexcept { return turn % 2 == 0; }

    /// It takes a new turn even if the link is eager, to outrank a prune that is on its way.
    void graft(time_point now) noexcept {
      turn += is_eager() ? 2 : 1;
      grafted_at = now;
    }

    bool is_open = false;
    bool is_awaited = false;
    bool was_heard = false;
    bool has_spoken = false;
    bool is_stuck = false;
    std::uint64_t turn = 0, told_turn = 0;
    time_point owes_since = never;
    time_point pruned_at = time_point::min();
    time_point grafted_at = time_point::min();
    std::vector<stream*> due{};
  };

  using stream_key = std::pair<std::string, std::uint64_t>;

  stream* find_or_add(sender_id origin);
  bool take_section(link_id from, stream& of, const section& heard, time_point now);
  void accept(stream& of, shared_content message, time_point sent_at, time_point now);
  void skip(stream& of, const position& ahead, time_point now);
  bool is_owed(time_point sent_at, time_point now) const;
  bool hear_turn(link_id from, std::uint64_t turn, time_point now);
  void consider_as_pilot(const stream& of, time_point sent_at, time_point now);

  bool may_push(const stream& of, link_id to) const;
  static std::uint64_t settled_for(const stream& of, link_id to);
  void mark_due(stream& of, link_id to);
  void review(stream& of);
  void review_all();

  // In upkeep.cpp.
  void stir(time_point now) noexcept;
  bool run_round(time_point now);
  bool watch_for_cut_off(time_point now);
  bool announce(stream& of, std::vector<bool>& is_behind);
  link_id repair(stream& of, time_point now);
  void sweep(time_point now, const std::function<bool(std::string_view)>& is_peer);
  void shed(std::size_t down_to, bool spares_unsettled);

  sender_id self_;
  const profile& timing_;
  time_point since_;
  bool is_alone_ = true;
  bool is_cut_off_ = false;
  time_point unlinked_since_ = never;

  std::map<stream_key, stream> streams_;
  stream* own_ = nullptr;
  std::vector<link> links_;
  std::size_t held_ = 0;
  std::size_t shed_at_ = repair_budget;

  /// Only this stream's duplicates prune. Two floods at once would each cut a cycle in another
  /// place, and so cut the tree apart.
  const stream* pilot_ = nullptr;
  time_point pilot_until_;

  time_point next_round_ = never;
  time_point next_sweep_ = never;
};

}  // namespace ringlet::gossip::detail::topics
