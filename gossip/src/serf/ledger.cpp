#include "serf/ledger.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

namespace ringlet::gossip::serf {
namespace {

// These three are Serf's: RecentIntentTimeout, EventBuffer and the ceiling of UserEventSizeLimit.
constexpr std::chrono::minutes intent_lifetime{5};
constexpr lamport_time event_window = 512;
constexpr std::size_t longest_foreign_event = std::size_t{9} << 10;

constexpr std::size_t longest_name = 255;
constexpr lamport_time end_of_time = std::numeric_limits<lamport_time>::max();

lamport_time after(lamport_time time) noexcept { return time == end_of_time ? time : time + 1; }

std::size_t size_of(const history::entry& entry) noexcept {
  return entry.name.size() + entry.payload.size();
}

}  // namespace

bool history::add(entry heard) {
  // No floor could rise above the last time.
  if (heard.time < floor_ || heard.time == end_of_time) return false;
  catch_up(heard.time + 1);
  const auto [added, is_new] = entries_.insert(std::move(heard));
  if (!is_new) return false;

  bytes_ += size_of(*added);
  while (entries_.size() > most_entries || bytes_ > most_bytes) {
    ignore_before(entries_.begin()->time + 1);
    bytes_ -= size_of(*entries_.begin());
    entries_.erase(entries_.begin());
  }
  return true;
}

void history::catch_up(lamport_time other_clock) noexcept {
  clock_ = std::max(clock_, other_clock);
}

void history::ignore_before(lamport_time time) noexcept { floor_ = std::max(floor_, time); }

bool ledger::witness(const intent& heard) noexcept {
  member_clock_ = std::max(member_clock_, after(heard.time));
  if (heard.member != own_.member) return heard.member.size() <= longest_name;

  // A later join counts too: in a push/pull, Serf reports a member that it holds as leaving so.
  must_refute_ |= heard.time > own_.time || (heard.leaves && heard.time == own_.time);
  return false;
}

bool ledger::hear(const intent& heard, clock::time_point now) {
  if (!witness(heard)) return false;
  expire(now);

  // Forgetting one early, to make room, could let it circle for ever.
  const auto known = intents_.find(heard.member);
  if (known == intents_.end() ? intents_.size() == most_intents : heard.time <= known->second.time)
    return false;
  intents_.insert_or_assign(heard.member, recent_intent{heard.time, heard.leaves, now});
  return true;
}

bool ledger::hear(const timed_event& heard) {
  history::entry entry{heard.time, heard.event.name, heard.event.payload};
  return size_of(entry) <= longest_foreign_event && events_.add(std::move(entry));
}

bool ledger::hear(const query& heard) {
  return queries_.add({heard.time, std::to_string(heard.id)}) && heard.spreads;
}

std::vector<user_event> ledger::merge(state remote, bool skip_events) {
  member_clock_ = std::max(member_clock_, remote.member_clock);
  events_.catch_up(remote.event_clock);
  queries_.catch_up(remote.query_clock);

  // This adds no intent, or two nodes would keep each other from ever forgetting it.
  for (const intent& each : remote.intents) {
    const auto known = witness(each) ? intents_.find(each.member) : intents_.end();
    if (known != intents_.end() && each.time > known->second.time)
      known->second = {each.time, each.leaves, known->second.heard};
  }

  if (skip_events) events_.ignore_before(remote.event_clock);
  // Serf lists them in the order of its ring buffer.
  std::ranges::sort(remote.events, {}, &timed_event::time);
  std::vector<user_event> missed;
  for (timed_event& each : remote.events)
    if (hear(each)) missed.push_back(std::move(each.event));
  return missed;
}

state ledger::snapshot(clock::time_point now) {
  expire(now);
  state local{member_clock_, events_.now(), queries_.now(), {own_}};
  for (const auto& [member, recent] : intents_)
    local.intents.push_back({member, recent.time, recent.leaves});

  // Serf logs a warning for each event that is older.
  for (const history::entry& each : events_.entries())
    if (events_.now() - each.time <= event_window)
      local.events.push_back({each.time, {each.name, each.payload}});
  return local;
}

intent ledger::announce(bool leaves) {
  own_.time = std::exchange(member_clock_, after(member_clock_));
  own_.leaves |= leaves;
  must_refute_ = false;
  return own_;
}

std::optional<intent> ledger::take_refutation() {
  if (!must_refute_ || own_.leaves) return std::nullopt;
  return announce(false);
}

void ledger::expire(clock::time_point now) {
  if (now < next_expiry_) return;
  next_expiry_ = now + std::chrono::seconds(15);
  std::erase_if(intents_,
                [now](const auto& each) { return now - each.second.heard > intent_lifetime; });
}

}  // namespace ringlet::gossip::serf
