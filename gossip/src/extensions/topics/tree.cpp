// What a tree does for each message and frame.
#include "extensions/topics/tree.hpp"

#include <algorithm>
#include <tuple>

namespace ringlet::gossip::detail::topics {
namespace {

/// A frame takes messages until they cost this much.
constexpr std::size_t frame_budget = std::size_t{256} << 10;

/// Progress of this much is told at once, since a sender may be waiting for it.
constexpr std::size_t urgent_progress = std::size_t{64} << 10;

/// Shedding looks at every sender, so it is done in steps.
constexpr std::size_t shed_step = std::size_t{4} << 20;

}  // namespace

tree::tree(sender_id self, const profile& timing, time_point now) noexcept
    : self_(self), timing_(timing), since_(now) {}

void tree::set_alone(bool is_alone) {
  is_alone_ = is_alone;
  if (own_) review(*own_);
}

bool tree::has_room() const {
  return !own_ || is_cut_off_ ||
         own_->messages.cost(own_->settled, own_->messages.next()) < send_window;
}

void tree::publish(std::string topic, std::string payload, time_point now) {
  if (!own_) own_ = find_or_add(self_);
  accept(*own_,
         std::make_shared<content>(
             content{{std::string(self_.name), std::move(payload)}, std::move(topic)}),
         now, now);
  review(*own_);
  stir(now);
}

bool tree::is_flushed() const {
  if (!own_ || is_alone_ || own_->settled == own_->messages.next()) return true;
  for (link_id id = 0; id < links_.size(); ++id)
    if (links_[id].is_awaited && own_->positions[id].next < own_->messages.next()) return false;
  return std::ranges::any_of(links_, &link::was_heard);
}

tree::link_id tree::open(bool awaited, time_point now) {
  const link_id id = std::ranges::find(links_, false, &link::is_open) - links_.begin();
  if (id == links_.size()) links_.emplace_back();
  links_[id] = {.is_open = true, .is_awaited = awaited, .owes_since = now};
  for (auto& [key, each] : streams_) {
    each.positions.resize(links_.size());
    if (!each.is_retired) mark_due(each, id);
  }
  stir(now);
  return id;
}

void tree::close(link_id id, time_point now) {
  links_[id] = {};
  for (auto& [key, each] : streams_) {
    each.positions[id] = {};
    if (each.parent == id) each.parent = no_link;
  }
  review_all();
  stir(now);
}

tree::stream* tree::find_or_add(sender_id origin) {
  stream_key key(origin.name, origin.life);
  auto found = streams_.find(key);
  if (found != streams_.end()) return &found->second;

  // One place is kept for this member's own.
  const bool is_own = origin.name == self_.name && origin.life == self_.life;
  if (!is_own && streams_.size() + (own_ ? 0 : 1) >= most_senders) return nullptr;
  found = streams_.try_emplace(std::move(key)).first;
  found->second.origin = {found->first.first, origin.life};
  found->second.positions.resize(links_.size());
  return &found->second;
}

bool tree::receive(link_id from, const frame& heard, time_point now) {
  stir(now);
  const bool is_grafted = hear_turn(from, heard.turn, now);
  for (const section& each : heard.sections) {
    const progress& state = each.state;
    if (state.origin.name == self_.name && state.origin.life == self_.life &&
        (!own_ || state.next > own_->messages.next()))
      return false;
    stream* of = find_or_add(state.origin);
    if (!of || !take_section(from, *of, each, now)) return false;
    review(*of);
  }

  // The first frame lists all that the neighbour has, so pushing can start.
  link& source = links_[from];
  source.owes_since = never;
  source.is_awaited = true;
  unlinked_since_ = never;
  is_cut_off_ = false;
  if (!std::exchange(source.was_heard, true) || is_grafted) review_all();
  return true;
}

/// True if the neighbour has grafted the link.
bool tree::hear_turn(link_id from, std::uint64_t turn, time_point now) {
  link& source = links_[from];
  if (turn <= source.turn) return false;
  source.turn = source.told_turn = turn;
  if (!source.is_eager()) {
    source.pruned_at = now;
    return false;
  }
  for (auto& [key, each] : streams_)
    if (each.parent == from && each.positions[from].pushed < each.messages.next())
      each.parent = no_link;
  return true;
}

bool tree::take_section(link_id from, stream& of, const section& heard, time_point now) {
  position& theirs = of.positions[from];
  theirs.first = heard.state.first;
  theirs.next = heard.state.next;
  theirs.settled = heard.state.settled;
  theirs.dropped_until = now - heard.state.age_before;
  theirs.pushed = std::max(theirs.pushed, theirs.next);
  if (theirs.first > of.messages.next() && !is_owed(theirs.dropped_until, now))
    skip(of, theirs, now);
  if (heard.messages.empty()) return true;
  if (heard.start > of.messages.next()) return false;

  link& source = links_[from];
  const std::uint64_t known = of.messages.next() - heard.start;
  if (known > 0 && &of == pilot_ && of.parent != from && source.is_eager()) {
    ++source.turn;
    source.pruned_at = now;
  }
  for (std::uint64_t i = known; i < heard.messages.size(); ++i) {
    const auto& [age, topic, payload] = heard.messages[i];
    if (source.is_eager() || of.parent == no_link) of.parent = from;
    accept(of,
           std::make_shared<content>(
               content{{std::string(of.origin.name), std::string(payload)}, std::string(topic)}),
           now - age, now);
  }
  return true;
}

/// The age was counted by other members' clocks, which may run fast.
bool tree::is_owed(time_point sent_at, time_point now) const {
  const clock::duration doubt = std::min(now - sent_at, retention * timing_.probe_interval) / 16;
  return sent_at + doubt >= since_;
}

void tree::accept(stream& of, shared_content message, time_point sent_at, time_point now) {
  held_ += message->cost();
  of.messages.append(message, sent_at);
  of.starved_since = never;
  of.is_retired = false;
  if (is_owed(of.messages.latest(), now)) deliveries.push_back({std::move(message)});

  consider_as_pilot(of, sent_at, now);

  if (held_ < shed_at_ + shed_step) return;
  shed(repair_budget, true);
  shed(most_held - shed_step, false);
  shed_at_ = std::max(held_, repair_budget);
}

void tree::consider_as_pilot(const stream& of, time_point sent_at, time_point now) {
  const auto rank = [](const stream& each) { return std::tie(each.origin.life, each.origin.name); };
  if (pilot_ && now <= pilot_until_ && rank(of) > rank(*pilot_)) return;
  pilot_until_ = now + timing_.gossip_interval;
  if (std::exchange(pilot_, &of) == &of) return;

  // Where this message came first, other links were pruned than here.
  for (link& each : links_)
    if (!each.is_eager() && each.pruned_at >= sent_at - timing_.gossip_interval) each.graft(now);
}

void tree::skip(stream& of, const position& ahead, time_point now) {
  if (is_owed(ahead.dropped_until, now))
    deliveries.push_back({{}, ahead.first - of.messages.next()});
  held_ -= of.messages.cost(0, of.messages.next());
  of.messages.restart_at(ahead.first, ahead.dropped_until);
  for (link_id id = 0; id < links_.size(); ++id)
    if (links_[id].is_open) mark_due(of, id);
}

bool tree::may_push(const stream& of, link_id to) const {
  const std::uint64_t wanted = of.positions[to].pushed;
  return links_[to].was_heard && links_[to].is_eager() && to != of.parent &&
         wanted >= of.messages.first() && wanted < of.messages.next();
}

/// A member answers for its other neighbours only to its parent, so nobody waits in a circle.
std::uint64_t tree::settled_for(const stream& of, link_id to) {
  return to == of.parent ? of.settled : of.messages.next();
}

void tree::mark_due(stream& of, link_id to) {
  if (!std::exchange(of.positions[to].is_due, true)) links_[to].due.push_back(&of);
}

void tree::review(stream& of) {
  const history& messages = of.messages;
  std::uint64_t settled = messages.next();
  if (&of == own_ && !is_alone_ && std::ranges::none_of(links_, &link::was_heard)) settled = 0;
  for (link_id id = 0; id < links_.size(); ++id)
    if (links_[id].is_awaited && id != of.parent)
      settled = std::min(settled, of.positions[id].settled);
  of.settled = std::max({of.settled, settled, messages.first()});

  for (link_id id = 0; id < links_.size(); ++id) {
    const position& theirs = of.positions[id];
    if (!links_[id].is_open || theirs.is_due) continue;
    if (may_push(of, id) || messages.cost(theirs.told_next, messages.next()) >= urgent_progress ||
        messages.cost(theirs.told_settled, settled_for(of, id)) >= urgent_progress)
      mark_due(of, id);
  }
}

void tree::review_all() {
  for (auto& [key, each] : streams_) review(each);
}

bool tree::has_output(link_id id) const {
  const link& to = links_[id];
  return !to.has_spoken || to.turn != to.told_turn || !to.due.empty();
}

frame tree::take_output(link_id id, time_point now) {
  link& to = links_[id];
  to.has_spoken = true;
  to.told_turn = to.turn;
  frame out{to.turn, {}};
  out.sections.reserve(to.due.size());
  std::vector<stream*> cut_short;
  std::size_t cost = 0;
  for (stream* each : std::exchange(to.due, {})) {
    const history& messages = each->messages;
    position& theirs = each->positions[id];
    const bool had_turn = cost < frame_budget;
    theirs.is_due = false;
    theirs.told_first = messages.first();
    theirs.told_next = messages.next();
    theirs.told_settled = settled_for(*each, id);
    section& added = out.sections.emplace_back();
    added.state = {each->origin, theirs.told_first, theirs.told_next, theirs.told_settled,
                   messages.first() > 0 ? now - messages.dropped_until() : clock::duration()};
    added.start = may_push(*each, id) ? theirs.pushed : messages.next();
    while (cost < frame_budget && may_push(*each, id)) {
      const history::entry& next = messages[theirs.pushed++];
      added.messages.push_back({now - next.sent_at, next.message->topic, next.message->payload});
      cost += next.message->cost();
    }
    if (!may_push(*each, id)) continue;
    if (had_turn) cut_short.push_back(each);
    if (!had_turn) mark_due(*each, id);
  }
  for (stream* each : cut_short) mark_due(*each, id);
  return out;
}

}  // namespace ringlet::gossip::detail::topics
