// What a tree does by the clock: it announces progress, repairs branches, and forgets.
#include "extensions/topics/tree.hpp"

#include <algorithm>
#include <queue>

namespace ringlet::gossip::detail::topics {
namespace {

// In probe intervals.
constexpr int sweep_period = 5;
constexpr int retirement = 600;

}  // namespace

void tree::stir(time_point now) noexcept {
  next_round_ = std::min(next_round_, now + (timing_.gossip_interval / 2));
  next_sweep_ = std::min(next_sweep_, now + (sweep_period * timing_.probe_interval));
}

void tree::tick(time_point now, const std::function<bool(std::string_view)>& is_peer) {
  if (now >= next_sweep_) sweep(now, is_peer);
  if (now < next_round_) return;
  next_round_ = never;
  if (run_round(now)) stir(now);
}

/// True if something is still open.
bool tree::run_round(time_point now) {
  bool is_busy = false;
  link_id supplier = no_link;
  std::vector<bool> is_behind(links_.size());
  for (auto& [key, each] : streams_) {
    // One graft at a time, since it brings every sender's messages.
    const link_id offered = repair(each, now);
    if (supplier == no_link) supplier = offered;
    review(each);
    is_busy |= announce(each, is_behind) || each.starved_since != never;
  }
  if (supplier != no_link) links_[supplier].graft(now);

  for (link_id id = 0; id < links_.size(); ++id) {
    link& each = links_[id];
    const bool owes = each.is_open && (is_behind[id] || !each.was_heard);
    each.owes_since = owes ? std::min(each.owes_since, now) : never;
    each.is_stuck = owes && now - each.owes_since >= timing_.stream_timeout;
    is_busy |= owes;
  }
  return watch_for_cut_off(now) || is_busy;
}

/// True while it is too early to tell.
bool tree::watch_for_cut_off(time_point now) {
  const bool is_waiting = own_ && own_->settled < own_->messages.next() &&
                          std::ranges::none_of(links_, &link::was_heard);
  if (is_waiting) unlinked_since_ = std::min(unlinked_since_, now);
  if (!is_waiting) unlinked_since_ = never;
  is_cut_off_ = is_waiting && now - unlinked_since_ >= timing_.stream_timeout;
  return is_waiting && !is_cut_off_;
}

/// True if there was news for some link.
bool tree::announce(stream& of, std::vector<bool>& is_behind) {
  bool has_news = false;
  for (link_id id = 0; id < links_.size() && !of.is_retired; ++id) {
    if (!links_[id].is_open) continue;
    const position& theirs = of.positions[id];
    const std::uint64_t first = of.messages.first();
    if (theirs.next < of.messages.next()) is_behind[id] = true;
    if (theirs.told_next == of.messages.next() && theirs.told_settled >= settled_for(of, id) &&
        (theirs.told_first == first || theirs.next >= first))
      continue;
    mark_due(of, id);
    has_news = true;
  }
  return has_news;
}

/// Returns a link to graft, if it is time. Gives up on messages that no neighbour holds.
tree::link_id tree::repair(stream& of, time_point now) {
  const std::uint64_t wanted = of.messages.next();
  link_id supplier = no_link;
  const position* nearest = nullptr;
  for (link_id id = 0; id < links_.size(); ++id) {
    const position& theirs = of.positions[id];
    if (theirs.next <= wanted) continue;
    if (!nearest || theirs.first < nearest->first) nearest = &theirs;
    if (theirs.first <= wanted &&
        (supplier == no_link || links_[id].grafted_at < links_[supplier].grafted_at))
      supplier = id;
  }
  of.starved_since = nearest ? std::min(of.starved_since, now) : never;
  if (!nearest) return no_link;

  const clock::duration waited = now - of.starved_since;
  if (supplier != no_link) return waited >= timing_.gossip_interval ? supplier : no_link;

  // A link that is only just opening may still bring them.
  if (waited >= timing_.stream_timeout / 2) skip(of, *nearest, now);
  return no_link;
}

void tree::sweep(time_point now, const std::function<bool(std::string_view)>& is_peer) {
  const clock::duration unit = timing_.probe_interval;
  for (auto place = streams_.begin(); place != streams_.end();) {
    const auto current = place++;
    stream& each = current->second;
    history& messages = each.messages;
    while (!messages.is_empty() && now - messages[messages.first()].sent_at > retention * unit) {
      held_ -= messages.drop_first();
      stir(now);
    }

    // Others stop announcing it long before it is forgotten here, so it does not come back.
    const clock::duration quiet = now - messages.latest();
    const auto is_ahead = [&](const position& theirs) { return theirs.next > messages.next(); };
    if (&each == own_ || std::ranges::any_of(each.positions, is_ahead) ||
        (messages.next() > 0 && quiet < retirement * unit))
      continue;
    const bool has_later_life = place != streams_.end() && place->first.first == each.origin.name;
    each.is_retired = has_later_life || !is_peer(each.origin.name);
    if (!each.is_retired || (messages.next() > 0 && quiet < 2 * retirement * unit)) continue;
    for (link& to : links_) std::erase(to.due, &each);
    if (pilot_ == &each) pilot_ = nullptr;
    streams_.erase(current);
  }
  shed_at_ = std::max(std::min(shed_at_, held_), repair_budget);
  next_sweep_ = streams_.empty() ? never : now + ((held_ > 0 ? sweep_period : retention) * unit);
}

/// Drops the oldest messages.
void tree::shed(std::size_t down_to, bool spares_unsettled) {
  if (held_ <= down_to) return;
  const auto is_newer = [](const stream* one, const stream* other) {
    return one->messages[one->messages.first()].sent_at >
           other->messages[other->messages.first()].sent_at;
  };
  std::priority_queue<stream*, std::vector<stream*>, decltype(is_newer)> oldest(is_newer);
  const auto offer = [&](stream& each) {
    if (each.messages.first() < (spares_unsettled ? each.settled : each.messages.next()))
      oldest.push(&each);
  };
  for (auto& [key, each] : streams_) offer(each);
  while (held_ > down_to && !oldest.empty()) {
    stream& victim = *oldest.top();
    oldest.pop();
    held_ -= victim.messages.drop_first();
    offer(victim);
  }
}

}  // namespace ringlet::gossip::detail::topics
