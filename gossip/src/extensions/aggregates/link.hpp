#pragma once

#include "extensions/aggregates/entries.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace ringlet::gossip::detail::aggregates {

/// One end of the exchange about one aggregate between two neighbours.
///
/// Each end has an epoch, and the running sums count under the pair of them. An end that gives up
/// takes back its net flow and comes back with a new epoch, which makes the other end do the same.
/// Every report holds the whole state, so the newest that arrives makes up for all that were lost.
class link {
 public:
  /// The end that has chosen the other is `insistent`: it calls until it is answered.
  link(std::string to, std::uint64_t epoch, bool insistent) noexcept
      : peer_(std::move(to)), epoch_(epoch), is_mute_(!insistent) {}

  const std::string& peer() const noexcept { return peer_; }
  std::uint64_t epoch() const noexcept { return epoch_; }

  /// Whether each end knows the other's epoch. Until then no mass moves and nothing is believed.
  bool is_open() const noexcept { return is_open_; }
  const belief& believed() const noexcept { return believed_; }
  mass net_outflow() const noexcept { return pushed_ - received_; }

  bool is_chosen() const noexcept { return is_chosen_; }
  void set_chosen(bool chosen) noexcept;

  /// Whether the peer is expected to answer, and has not yet.
  bool is_in_doubt() const noexcept;
  bool has_failed() const noexcept;
  bool is_busy() const noexcept { return owes_answer_ || is_waiting(); }

  /// False for duplicates, and for reports that others have overtaken.
  bool is_news(std::uint64_t life, const entry& report) const noexcept;
  void receive(std::uint64_t life, const entry& report) noexcept;

  bool can_take_more() const noexcept;
  void push(const mass& share) noexcept { pushed_ = pushed_ + share; }

  /// Makes it report until the peer has acknowledged that.
  void note_change() noexcept { has_change_ = true; }

  /// The report that is due in this round, if any, without its name and belief.
  std::optional<entry> take_report(std::uint64_t number, bool is_heartbeat) noexcept;

 private:
  bool is_waiting() const noexcept { return !is_mute_ && (has_change_ || awaited_ != 0); }

  mass pushed_{}, received_{};
  belief believed_{};
  std::string peer_;
  std::uint64_t epoch_;
  std::uint64_t peer_life_ = 0, peer_epoch_ = 0, peer_number_ = 0;
  std::uint64_t awaited_ = 0;  ///< The number of the first report with the latest change.
  unsigned silent_rounds_ = 0;
  bool is_mute_;  ///< It only answers, and calls at heartbeats.
  bool is_open_ = false;
  bool is_chosen_ = false;
  bool has_change_ = true;
  bool owes_answer_ = false;
  bool was_heard_ = false;  ///< Since the last heartbeat.
  bool is_abandoned_ = false;
};

}  // namespace ringlet::gossip::detail::aggregates
