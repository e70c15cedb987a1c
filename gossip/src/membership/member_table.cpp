#include "membership/member_table.hpp"

#include <algorithm>
#include <array>

namespace ringlet::gossip::detail {
namespace {

/// The versions, of the protocol or of the delegate, that some members understand and speak.
struct version_ranges {
  void add(const std::uint8_t* three, bool is_alive) noexcept {
    if (is_alive) {
      understood_from = std::max(understood_from, three[0]);
      understood_to = std::min(understood_to, three[1]);
    }
    spoken_from = std::min(spoken_from, three[2]);
    spoken_to = std::max(spoken_to, three[2]);
  }

  bool agree() const noexcept {
    return understood_from <= spoken_from && spoken_to <= understood_to;
  }

  std::uint8_t understood_from = 0, understood_to = UINT8_MAX;
  std::uint8_t spoken_from = UINT8_MAX, spoken_to = 0;
};

}  // namespace

record& member_table::admit(std::string_view name) {
  record* known = departed.find(name);
  if (!known) return live.add(name, ring_rank(name));
  departed.transfer(*known, live, ring_rank(name));
  return *known;
}

record& member_table::bury(std::string_view name, clock::time_point now) {
  if (departed.size() == most_departed) departed.erase(departed[0]);
  record* gone = live.find(name);
  if (gone) set_extensions(*gone, 0);
  if (gone) live.transfer(*gone, departed, ++departures_);
  if (!gone) gone = &departed.add(name, ++departures_);
  gone->departed_at = gone->challenged_at = now;
  std::string().swap(gone->meta);
  return *gone;
}

void member_table::set_extensions(record& of, std::uint8_t version) {
  const bool was_peer = is_peer(of);
  of.extensions = version;
  if (is_peer(of) == was_peer) return;
  peer_count_ += was_peer ? -1 : 1;
  peer_changes.push_back({std::string(of.name), !was_peer});
}

void member_table::forget_departed_before(clock::time_point time) {
  while (departed.size() > 0 && departed[0].departed_at < time) departed.erase(departed[0]);
}

const record* member_table::probe_target(std::uint64_t round) const noexcept {
  const std::size_t count = live.size();
  if (count < 2) return nullptr;
  return &live[(live.place_of(self) + 1 + (round % (count - 1))) % count];
}

std::vector<const record*> member_table::sample(
    std::size_t count, random_generator& random,
    const std::function<bool(const record&)>& is_eligible) const {
  std::vector<const record*> chosen;
  const auto consider = [&](const record& each) {
    if (chosen.size() < count && &each != &self && is_eligible(each) &&
        std::ranges::find(chosen, &each) == chosen.end())
      chosen.push_back(&each);
  };
  for (std::size_t tries = 0; tries < 3 * count && chosen.size() < count; ++tries)
    consider(live[random.below(live.size())]);
  // Where few are eligible, chance alone would miss them.
  const std::size_t start = random.below(live.size());
  for (std::size_t i = 0; i < live.size() && chosen.size() < count; ++i)
    consider(live[(start + i) % live.size()]);
  return chosen;
}

const record* member_table::pick_lost(random_generator& random) const {
  constexpr std::size_t most_tries_of_all = 8;
  if (random.below(live.size()) >= std::min(departed.size(), most_tries_of_all)) return nullptr;
  // The recent ones are the likeliest to be alive, but every one gets its turn.
  const double draw = random.fraction();
  const auto skipped =
      static_cast<std::size_t>(draw * draw * draw * static_cast<double>(departed.size()));
  for (std::size_t i = 0; i < departed.size(); ++i) {
    const record& each = departed[departed.size() - 1 - ((skipped + i) % departed.size())];
    if (each.status == wire::state::dead && !each.place.empty()) return &each;
  }
  return nullptr;
}

std::vector<member> member_table::members() const {
  std::vector<member> all;
  all.reserve(live.size());
  live.for_each([&](const record& each) { all.push_back(each.as_member()); });
  std::ranges::sort(all, {}, &member::name);
  return all;
}

table_copy member_table::copy(clock::time_point since) const {
  table_copy made;
  std::size_t bytes = 0;
  const auto add = [&](const record& each) {
    made.entries.push_back({each.as_alive(), each.status});
    bytes += each.name.size() + each.meta.size();
  };
  live.for_each(add);
  for (std::size_t i = departed.size(); i > 0 && departed[i - 1].departed_at > since; --i)
    if (!departed[i - 1].place.empty()) add(departed[i - 1]);

  made.text.resize(bytes);
  char* next = made.text.data();
  for (wire::entry& each : made.entries) {
    for (std::string_view* view : {&each.node, &each.meta}) {
      *view = {next, view->copy(next, view->size())};
      next += view->size();
    }
  }
  return made;
}

bool member_table::is_compatible_with(const std::vector<wire::entry>& theirs) const {
  version_ranges protocol;
  version_ranges delegate;
  const auto add = [&](const wire::versions& speaks, wire::state status) {
    protocol.add(speaks.data(), status == wire::state::alive);
    delegate.add(&speaks[3], status == wire::state::alive);
  };
  live.for_each([&](const record& each) { add(each.speaks, each.status); });
  for (const wire::entry& each : theirs)
    if (each.speaks[1] != 0) add(each.speaks, each.status);
  return protocol.agree() && delegate.agree();
}

}  // namespace ringlet::gossip::detail
