#include "membership/membership.hpp"

#include <ringlet/gossip/node.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

namespace ringlet::gossip::detail {
namespace {

bool is_valid_name(std::string_view name) { return !name.empty() && name.size() <= longest_name; }

bool is_valid(const wire::accusation& news) {
  return is_valid_name(news.node) && news.from.size() <= longest_name;
}

bool is_valid(const wire::alive& news) {
  return is_valid_name(news.node) && news.meta.size() <= node::longest_meta &&
         news.speaks[0] != 0 && news.speaks[0] <= news.speaks[1];
}

bool is_same_place(const wire::address& one, const wire::address& other) {
  return one == other || one.to_endpoint() == other.to_endpoint();
}

void store(const wire::alive& news, record& into, member_table& table) {
  into.incarnation = news.incarnation;
  into.place = news.place;
  into.meta = news.meta;
  into.speaks = news.speaks;
  table.set_extensions(into, news.extensions);
  into.status = wire::state::alive;
}

template <class Map>
void erase_key(Map& from, std::string_view key) {
  if (const auto found = from.find(key); found != from.end()) from.erase(found);
}

}  // namespace

membership::membership(const node_options& options, const wire::alive& own,
                       std::size_t packet_budget, random_generator chance)
    : timing(options.timing), random(chance), table(own.node), mail(packet_budget) {
  store(own, table.self, table);
}

bool membership::hear(wire::alive news, origin source, clock::time_point now) {
  if (!is_valid(news)) return false;
  if (news.place.port == 0) news.place.port = table.self.place.port;

  // One that has its list from a Go node does not know who else has the extensions.
  const record* before = table.live.find(news.node);
  if (source == origin::subject && news.extensions > 0 && (!before || before->extensions == 0) &&
      table.peer_count() + 1 < table.live.size())
    mail.post(wire::ping{.node = news.node,
                         .source = table.self.place,
                         .source_node = table.self.name,
                         .extensions = extensions_version},
              news.place.to_endpoint());

  if (record* known = table.live.find(news.node)) {
    if (!is_same_place(known->place, news.place)) {
      note_conflict(*known, news, source);
    } else if (known == &table.self) {
      hear_of_self(news);
    } else if (news.incarnation > known->incarnation) {
      update(*known, news);
    } else if (news.incarnation == known->incarnation) {
      // Go relays drop it.
      table.set_extensions(*known, std::max(known->extensions, news.extensions));
    }
    return true;
  }

  record* gone = table.departed.find(news.node);
  if (gone && news.incarnation <= gone->incarnation) {
    challenge(*gone, news.place.to_endpoint(), now);
  } else if (news.incarnation > 0) {
    if (table.live.size() == member_table::most_live) return false;
    record& added = table.admit(news.node);
    if (added.status == wire::state::dead) added.doubted_until = now + timing.gossip_to_the_dead;
    store(news, added, table);
    events.push_back({change::joined, added.as_member()});
    if (source != origin::seed) relay(news, news.node);
    // After a partition it has taken this node for dead too.
    if (gone) introduce_self(news.place.to_endpoint());
  }
  return true;
}

void membership::hear_of_self(const wire::alive& news) {
  const record& self = table.self;
  const bool differs = news.meta != self.meta || news.speaks != self.speaks;
  if (news.incarnation > self.incarnation || (news.incarnation == self.incarnation && differs))
    refute(news.incarnation);
}

void membership::update(record& subject, const wire::alive& news) {
  erase_key(suspicions_, news.node);
  const bool is_new_meta = subject.meta != news.meta;
  store(news, subject, table);
  if (is_new_meta) events.push_back({change::updated, subject.as_member()});
  relay(news, news.node);
}

void membership::note_conflict(const record& holder, const wire::alive& claim, origin source) {
  // Old gossip of an earlier life is no claim.
  if (source != origin::subject && claim.incarnation <= holder.incarnation) return;
  if (std::exchange(claims_[std::string(claim.node)], claim.place) == claim.place) return;
  events.push_back({change::conflict, member_in(claim)});
}

void membership::challenge(record& departed, const net::endpoint& at, clock::time_point now) {
  if (now < departed.challenged_at + timing.probe_timeout) return;
  departed.challenged_at = now;
  mail.post(wire::suspect{{departed.incarnation, departed.name, table.self.name}}, at);
}

bool membership::hear(const wire::suspect& news, clock::time_point now) {
  if (!is_valid(news)) return false;
  record* subject = table.live.find(news.node);
  if (!subject || news.incarnation < subject->incarnation) return true;
  if (subject == &table.self) {
    refute(news.incarnation);
    return true;
  }

  const auto [entry, is_new] =
      suspicions_.try_emplace(std::string(news.node), news.from, table.live.size(), timing, now);
  if (!is_new && !entry->second.confirm(news.from, now)) return true;
  if (is_new) subject->incarnation = news.incarnation;
  subject->status = wire::state::suspect;
  next_deadline_ = std::min(next_deadline_, entry->second.deadline());
  relay(news, news.node);
  if (news.from == table.self.name) mail.post(news, subject->place.to_endpoint());
  return true;
}

bool membership::hear(const wire::dead& news, clock::time_point now) {
  if (!is_valid(news)) return false;
  record* subject = table.live.find(news.node);
  if (!subject) {
    // The news of its end may have overtaken that of its start.
    record* gone = table.departed.find(news.node);
    if (!gone) {
      gone = &table.bury(news.node, now);
      gone->status = wire::state::left;
    }
    gone->incarnation = std::max(gone->incarnation, news.incarnation);
  } else if (news.incarnation < subject->incarnation) {
    // It has been refuted.
  } else if (subject == &table.self) {
    refute(news.incarnation);
  } else if (news.from != news.node && may_be_cut_off(news.from, now)) {
    // Whoever was cut off takes everybody else for dead.
    hear(wire::suspect{news}, now);
  } else {
    remove(*subject, news, now);
  }
  return true;
}

bool membership::may_be_cut_off(std::string_view name, clock::time_point now) {
  if (const record* known = table.live.find(name))
    return known->status == wire::state::suspect || now < known->doubted_until;
  const record* gone = table.departed.find(name);
  return gone && gone->status == wire::state::dead;
}

void membership::answer(const wire::accusation& news, const net::endpoint& sender) {
  const record* subject = table.live.find(news.node);
  if (!subject || news.from == news.node) return;
  if (subject == &table.self) {
    introduce_self(sender);
  } else if (subject->status == wire::state::alive && news.incarnation < subject->incarnation) {
    mail.post(subject->as_alive(), sender);
  }
}

void membership::remove(record& subject, const wire::dead& news, clock::time_point now) {
  const bool has_left = news.from == news.node;
  subject.incarnation = news.incarnation;
  subject.status = has_left ? wire::state::left : wire::state::dead;
  events.push_back({has_left ? change::left : change::failed, subject.as_member()});
  relay(news, subject.name);
  erase_key(suspicions_, subject.name);
  table.bury(subject.name, now);
  // It would wait for the next member to turn up, and be false by then if this node was cut off.
  if (table.live.size() == 1) mail.news.keep_at_most(0);

  if (const auto claim = claims_.find(subject.name); claim != claims_.end()) {
    subject.challenged_at = {};
    challenge(subject, claim->second.to_endpoint(), now);
    claims_.erase(claim);
  }
}

void membership::merge(const std::vector<wire::entry>& theirs, origin source,
                       clock::time_point now) {
  for (const wire::entry& each : theirs) {
    const bool is_known = table.live.find(each.node) != nullptr;
    if (each.status == wire::state::left) {
      hear(wire::dead{{each.incarnation, each.node, each.node}}, now);
    } else if (each.status == wire::state::alive ||
               (each.status == wire::state::suspect && !is_known)) {
      hear(each, source, now);
    } else {
      accuse(each.node, each.incarnation, now);
    }
  }
}

bool membership::note_contact(std::string_view sender, const net::endpoint& from,
                              std::uint8_t extensions, clock::time_point now) {
  if (record* known = table.live.find(sender)) {
    if (known != &table.self && known->place.to_endpoint() == from)
      table.set_extensions(*known, extensions);
    return true;
  }
  if (record* gone = table.departed.find(sender)) {
    challenge(*gone, from, now);
  } else if (extensions > 0 && is_valid_name(sender)) {
    // Its letter was lost. Any accusation makes it introduce itself.
    mail.post(wire::suspect{{0, sender, table.self.name}}, from);
  }
  return false;
}

void membership::accuse(std::string_view name, std::uint32_t incarnation, clock::time_point now) {
  hear(wire::suspect{{incarnation, name, table.self.name}}, now);
}

void membership::declare_crashed(std::string_view name, std::uint32_t incarnation,
                                 clock::time_point now) {
  record* subject = table.live.find(name);
  if (!subject || subject->incarnation != incarnation) return;
  const wire::dead news{{incarnation, name, table.self.name}};
  tell_everyone(news);
  remove(*subject, news, now);
}

void membership::adjust_health(int change) noexcept {
  constexpr int worst = 7;
  health_ = std::clamp(static_cast<int>(health_) + change, 0, worst);
}

void membership::expire_suspicions(clock::time_point now) {
  next_deadline_ = clock::time_point::max();
  for (auto next = suspicions_.begin(); next != suspicions_.end();) {
    auto& [name, timer] = *next++;
    // This node was stalled, and the refutation may be waiting in its socket.
    if (now - timer.deadline() > timing.probe_timeout) timer.postpone(now + timing.probe_interval);
    if (now < timer.deadline()) {
      next_deadline_ = std::min(next_deadline_, timer.deadline());
      continue;
    }
    record& subject = *table.live.find(name);
    const wire::dead news{{subject.incarnation, subject.name, table.self.name}};
    mail.post(news, subject.place.to_endpoint());
    remove(subject, news, now);
  }
}

void membership::refute(std::uint32_t incarnation) {
  if (is_leaving() || incarnation == UINT32_MAX) return;
  table.self.incarnation = incarnation + 1;
  adjust_health(+1);
  announce_self();
}

void membership::set_meta(std::string meta) {
  if (meta == table.self.meta) return;
  table.self.meta = std::move(meta);
  table.self.incarnation += table.self.incarnation < UINT32_MAX ? 1 : 0;
  events.push_back({change::updated, table.self.as_member()});
  announce_self();
}

void membership::leave() {
  if (std::exchange(table.self.status, wire::state::left) != wire::state::left) announce_self();
}

wire::datagram_message membership::own_news() const noexcept {
  const record& self = table.self;
  if (is_leaving()) return wire::dead{{self.incarnation, self.name, self.name}};
  return self.as_alive();
}

void membership::introduce_self(const net::endpoint& to) { mail.post(own_news(), to); }

void membership::announce_self() {
  relay(own_news(), table.self.name);
  owes_announcement_ = true;
}

void membership::tell_everyone(const wire::datagram_message& news) {
  letter circular{wire::encode(news), {}};
  table.live.for_each([&](const record& each) {
    if (&each != &table.self) circular.to.push_back(each.place.to_endpoint());
  });
  mail.post(std::move(circular));
}

void membership::relay(const wire::datagram_message& news, std::string_view subject) {
  mail.news.push(subject, wire::encode(news), sends_per_message());
  mail.news.keep_at_most(member_table::most_live + member_table::most_departed);
}

void membership::gossip() {
  // Here, so that a run of changes costs one letter to each member for each interval.
  if (std::exchange(owes_announcement_, false)) tell_everyone(own_news());
  for (const record* each : table.sample(timing.gossip_nodes, random, [](auto&) { return true; }))
    mail.post_news(*each);
}

void membership::recheck_a_suspicion() {
  if (suspicions_.empty()) return;
  const auto& [name, timer] = *std::next(
      suspicions_.begin(), static_cast<std::ptrdiff_t>(random.below(suspicions_.size())));
  const wire::suspect news{{table.live.find(name)->incarnation, name, timer.first_accuser()}};
  const auto is_alive = [](const record& each) { return each.status == wire::state::alive; };
  for (const record* each : table.sample(timing.gossip_nodes, random, is_alive))
    mail.post(news, each->place.to_endpoint());
}

unsigned membership::sends_per_message() const noexcept {
  unsigned digits = 0;
  for (std::size_t left = table.live.size(); left > 0; left /= 10) ++digits;
  return timing.retransmit_multiplier * digits;
}

}  // namespace ringlet::gossip::detail
