#include "extensions/aggregates/link.hpp"

namespace ringlet::gossip::detail::aggregates {
namespace {

/// The peer answers in its next round, which may come just after this member's.
constexpr unsigned rounds_for_an_answer = 2;

// After so many rounds without an answer, a link gets no more mass; is in doubt, and calls less
// often; and has failed.
constexpr unsigned rounds_of_trust = 4;
constexpr unsigned rounds_until_doubt = 12;
constexpr unsigned rounds_until_failure = 60;
constexpr unsigned rounds_between_calls_in_doubt = 3;

/// Weight would otherwise drift around the graph's cycles for ever, and a link that ended after
/// weeks would hand back far more than the cluster holds. One direction is always below this.
constexpr double most_net_weight = 0.5;

}  // namespace

void link::set_chosen(bool chosen) noexcept {
  if (std::exchange(is_chosen_, chosen) != chosen) note_change();
}

bool link::is_in_doubt() const noexcept {
  return is_open_ ? silent_rounds_ >= rounds_until_doubt : !is_mute_;
}

bool link::has_failed() const noexcept {
  return is_abandoned_ || silent_rounds_ >= rounds_until_failure;
}

// A peer that restarted with its calendar set back is not heard until the link has failed.
bool link::is_news(std::uint64_t life, const entry& report) const noexcept {
  return std::pair(life, report.number) > std::pair(peer_life_, peer_number_);
}

void link::receive(std::uint64_t life, const entry& report) noexcept {
  if (life != peer_life_ || report.epoch != peer_epoch_) {
    pushed_ = received_ = {};
    is_open_ = false;
    note_change();
  }
  peer_life_ = life;
  peer_epoch_ = report.epoch;
  peer_number_ = report.number;
  owes_answer_ = owes_answer_ || report.wants_answer;
  was_heard_ = true;
  if (report.echoed_epoch != epoch_) return;

  is_open_ = true;
  is_mute_ = is_abandoned_ = false;
  silent_rounds_ = 0;
  received_ = report.pushed;
  believed_ = report.believed;
  if (report.acknowledged >= awaited_) awaited_ = 0;
}

bool link::can_take_more() const noexcept {
  return silent_rounds_ < rounds_of_trust && net_outflow().weight.to_double() < most_net_weight;
}

std::optional<entry> link::take_report(std::uint64_t number, bool is_heartbeat) noexcept {
  bool calls = false;
  if (is_heartbeat && !std::exchange(was_heard_, false)) {
    note_change();
    is_abandoned_ = is_mute_ && !is_chosen_;
    calls = is_chosen_;
  }
  if (is_waiting()) {
    ++silent_rounds_;
    if (silent_rounds_ < rounds_until_doubt)
      calls = has_change_ || silent_rounds_ > rounds_for_an_answer;
    else
      calls = silent_rounds_ % rounds_between_calls_in_doubt == 0;
  }
  if (!std::exchange(owes_answer_, false) && !calls) return std::nullopt;
  if (std::exchange(has_change_, false)) awaited_ = number;
  return entry{.kind = entry_kind::report,
               .echoed_epoch = peer_epoch_,
               .epoch = epoch_,
               .number = number,
               .acknowledged = peer_number_,
               .has_chosen = is_chosen_,
               .wants_answer = calls,
               .pushed = pushed_};
}

}  // namespace ringlet::gossip::detail::aggregates
