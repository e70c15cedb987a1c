// What a Serf member remembers in order to tell news from repetition. It does no I/O.
#pragma once

#include <ringlet/clock.hpp>

#include "serf/messages.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ringlet::gossip::serf {

/// The messages with the latest Lamport times, and the clock that they have moved. Whatever is as
/// old as one that it had to forget counts as seen, so nothing is taken for new twice.
class history {
 public:
  static constexpr std::size_t most_entries = 8192;
  static constexpr std::size_t most_bytes = std::size_t{4} << 20;

  struct entry {
    lamport_time time;
    std::string name;
    std::string payload{};

    auto operator<=>(const entry&) const = default;
  };

  /// Says whether it is new.
  bool add(entry heard);

  void catch_up(lamport_time other_clock) noexcept;
  void ignore_before(lamport_time time) noexcept;

  lamport_time now() const noexcept { return clock_; }
  const std::set<entry>& entries() const noexcept { return entries_; }

 private:
  lamport_time clock_ = 1;
  lamport_time floor_ = 0;
  std::set<entry> entries_;
  std::size_t bytes_ = 0;
};

class ledger {
 public:
  static constexpr std::size_t most_intents = 16384;

  explicit ledger(std::string own_name) : own_{std::move(own_name)} {}

  /// Each of these says whether the message is new, and so has to be passed on.
  bool hear(const intent& heard, clock::time_point now);
  bool hear(const timed_event& heard);
  bool hear(const query& heard);

  /// Returns the events that gossip has not brought. With `skip_events` there are none, and those
  /// from before the peer's clock are ignored from now on.
  std::vector<user_event> merge(state remote, bool skip_events);
  state snapshot(clock::time_point now);

  /// Supersedes all that is known to have been said about this member. A leave is final.
  intent announce(bool leaves);

  /// A new join intent, if the cluster has heard something about this member that it did not say.
  std::optional<intent> take_refutation();

  lamport_time event_clock() const noexcept { return events_.now(); }

 private:
  struct recent_intent {
    lamport_time time;
    bool leaves;
    clock::time_point heard;
  };

  /// Returns true if the intent is about another member.
  bool witness(const intent& heard) noexcept;
  void expire(clock::time_point now);

  intent own_;
  bool must_refute_ = false;
  lamport_time member_clock_ = 1;
  std::map<std::string, recent_intent> intents_;
  clock::time_point next_expiry_{};
  history events_;
  history queries_;
};

}  // namespace ringlet::gossip::serf
