#include "extensions/aggregates/push_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ringlet::gossip::detail::aggregates {
namespace {

constexpr unsigned calm_rounds_to_settle = 4;
constexpr unsigned heartbeats_to_expire = 2;

/// Less weight, or fewer holders, than this give no ratios worth having.
constexpr double least_divisor = 1e-12;

/// More hops than lie between any two members. What a departed holder left behind gains a hop with
/// each exchange, and so is gone after this many.
unsigned longest_path(std::size_t members) noexcept {
  return static_cast<unsigned>(std::bit_width(members)) + 4;
}

/// Symmetric, so that both ends of a link push or neither does. The terms after the first let an
/// average of zero come to rest.
bool ratios_agree(const belief& one, const belief& other, double slack = 1) noexcept {
  const double tolerance = 1e-8 * slack;
  const double average = std::max(std::abs(one.average), std::abs(other.average));
  const double largest = std::max({std::abs(one.minimum.value), std::abs(one.maximum.value),
                                   std::abs(other.minimum.value), std::abs(other.maximum.value)});
  return std::abs(one.average - other.average) <=
             (tolerance * average) + (slack * ((1e-14 * largest) + 1e-33)) &&
         std::abs(one.share - other.share) <= tolerance * std::max(one.share, other.share);
}

bool tells_the_same(const belief& one, const belief& other, double slack = 1) noexcept {
  return one.minimum == other.minimum && one.maximum == other.maximum &&
         one.nearest_holder == other.nearest_holder && one.is_sound == other.is_sound &&
         ratios_agree(one, other, slack);
}

/// `sign` is 1 for a minimum and -1 for a maximum.
void consider(extreme& best, const extreme& offered, double sign, unsigned limit) noexcept {
  if (offered.hops >= limit) return;
  const extreme relayed{offered.value, static_cast<std::uint8_t>(offered.hops + 1)};
  if (best.hops == out_of_reach ||
      std::pair(sign * relayed.value, relayed.hops) < std::pair(sign * best.value, best.hops))
    best = relayed;
}

}  // namespace

void push_sum::set(std::optional<double> value, const surroundings& around) {
  if (std::exchange(input_, value) == value) return;
  calm_rounds_ = 0;
  // Otherwise the whole change would show in this member's estimate until it has pushed.
  if (!knows_a_holder() || links_.empty()) update_belief(own_mass(), around.members);
}

link* push_sum::find_link(std::string_view peer) noexcept {
  const auto found = std::ranges::find(links_, peer, &link::peer);
  return found == links_.end() ? nullptr : &*found;
}

bool push_sum::receive(const sender_id& from, const entry& report, surroundings& around) {
  link* known = find_link(from.name);
  if (known && !known->is_news(from.life, report)) return true;
  const bool is_chosen = std::ranges::count(around.chosen, from.name) > 0;
  if (!is_chosen && !report.has_chosen) {
    drop_link(from.name);
    return false;
  }
  if (!known) {
    if (links_.size() >= most_links) return false;
    known = &links_.emplace_back(std::string(from.name), ++around.counter, is_chosen);
  }
  known->receive(from.life, report);
  has_unread_reports_ = true;
  return true;
}

void push_sum::on_refusal(std::string_view from, std::uint64_t epoch) {
  if (const link* known = find_link(from); known && known->epoch() == epoch) drop_link(from);
}

void push_sum::drop_link(std::string_view peer) {
  if (std::erase_if(links_, [&](const link& each) { return each.peer() == peer; }) > 0)
    calm_rounds_ = 0;
}

void push_sum::update_links(surroundings& around) {
  for (const std::string& name : around.chosen)
    if (!find_link(name)) links_.emplace_back(name, ++around.counter, true);
  for (link& each : links_) {
    const bool is_chosen = std::ranges::count(around.chosen, each.peer()) > 0;
    if (is_chosen && each.has_failed()) each = link(each.peer(), ++around.counter, false);
    each.set_chosen(is_chosen);
  }
  std::erase_if(links_, [](const link& each) { return each.has_failed(); });
}

mass push_sum::own_mass() const noexcept {
  mass held{amount::of(input_.value_or(0)), amount::of(input_ ? 1 : 0), amount::of(1)};
  for (const link& each : links_) held = held - each.net_outflow();
  return held;
}

void push_sum::update_belief(const mass& held, std::size_t members) noexcept {
  // An extreme that is out of reach keeps its value, for the moment until the next one arrives.
  belief& now = believed_;
  now.nearest_holder = now.minimum.hops = now.maximum.hops = input_ ? 0 : out_of_reach;
  if (input_) now.minimum.value = now.maximum.value = *input_;
  const unsigned limit = longest_path(members);
  for (const link& each : links_) {
    if (!each.is_open()) continue;
    const belief& theirs = each.believed();
    consider(now.minimum, theirs.minimum, 1, limit);
    consider(now.maximum, theirs.maximum, -1, limit);
    if (theirs.nearest_holder < limit)
      now.nearest_holder = std::min<std::uint8_t>(now.nearest_holder, theirs.nearest_holder + 1);
  }

  // Taking back flow, or clearing a value, can leave less than nothing.
  const double holders = held.holders.to_double();
  const double weight = held.weight.to_double();
  now.is_sound = holders > least_divisor && weight > least_divisor;
  if (now.is_sound) {
    now.average = held.sum.to_double() / holders;
    now.share = std::min(holders / weight, 1.0);
  }
  now.average = std::min(std::max(now.average, now.minimum.value), now.maximum.value);
}

/// False if there are none.
bool push_sum::push_to_dissenters(const mass& held) noexcept {
  const auto dissents = [&](const link& each) {
    const belief& theirs = each.believed();
    return each.is_open() &&
           !(believed_.is_sound && theirs.is_sound && ratios_agree(believed_, theirs));
  };
  if (!knows_a_holder() || std::ranges::none_of(links_, dissents)) return false;
  const auto parts = static_cast<double>(std::ranges::count_if(links_, &link::is_open) + 1);
  const mass share = held.weight.is_negative() ? mass() : held.times(1 / parts);
  for (link& each : links_) {
    if (!dissents(each)) continue;
    if (each.can_take_more()) each.push(share);
    each.note_change();
  }
  return true;
}

void push_sum::run_round(surroundings& around, bool is_heartbeat, const report_sink& send) {
  has_unread_reports_ = false;
  update_links(around);
  const mass held = own_mass();
  update_belief(held, around.members);
  const bool has_dissenters = push_to_dissenters(held);
  const bool has_changed = !tells_the_same(believed_, announced_);
  if (has_changed) announced_ = believed_;

  const std::uint64_t number = ++around.counter;
  for (link& each : links_) {
    if (has_changed) each.note_change();
    if (std::optional<entry> report = each.take_report(number, is_heartbeat)) {
      report->believed = believed_;
      send(each.peer(), *report);
    }
  }

  // A heartbeat can uncover a difference just past the tolerance, which unsettles nothing.
  constexpr double slack_once_settled = 5;
  const bool was_settled = calm_rounds_ == calm_rounds_to_settle;
  if (!was_settled) settled_on_ = believed_;
  const bool is_steady = was_settled ? tells_the_same(believed_, settled_on_, slack_once_settled)
                                     : !has_dissenters && !has_changed;
  const bool is_calm = is_steady && std::ranges::none_of(links_, &link::is_in_doubt);
  calm_rounds_ = is_calm ? std::min(calm_rounds_ + 1, calm_rounds_to_settle) : 0;
  heartbeats_without_holder_ =
      knows_a_holder() ? 0 : heartbeats_without_holder_ + (is_heartbeat ? 1 : 0);
}

bool push_sum::is_busy() const noexcept {
  return has_unread_reports_ || calm_rounds_ < calm_rounds_to_settle ||
         std::ranges::any_of(links_, &link::is_busy);
}

bool push_sum::has_expired() const noexcept {
  return !knows_a_holder() &&
         (links_.empty() || heartbeats_without_holder_ >= heartbeats_to_expire);
}

estimate push_sum::read(std::size_t members) const noexcept {
  if (!knows_a_holder()) return {};
  const double holders = believed_.share * static_cast<double>(members);
  const double count = std::max(std::round(holders), 1.0);

  // A fraction of a holder shows that the weight is not that of the members that this one lists.
  const bool covers_the_members = std::abs(holders - count) < 0.01 &&
                                  (members == 1 || std::ranges::any_of(links_, &link::is_open));
  return {.average = believed_.average,
          .sum = believed_.average * count,
          .count = static_cast<std::size_t>(count),
          .minimum = std::min(believed_.minimum.value, believed_.average),
          .maximum = believed_.maximum.value,
          .is_settled = calm_rounds_ == calm_rounds_to_settle && covers_the_members};
}

}  // namespace ringlet::gossip::detail::aggregates
