#include "extensions/state/store.hpp"

#include <ringlet/gossip/error.hpp>

namespace ringlet::gossip::detail::replication {

std::uint64_t hash_of(const head& each) noexcept {
  if (each.at.version == 0) return 0;
  std::uint64_t hash = 0;
  const auto mix = [&hash](std::uint64_t number) { hash = random_generator(hash ^ number)(); };
  for (const char c : each.owner) mix(static_cast<std::uint8_t>(c));
  mix(each.at.epoch);
  mix(each.at.version);
  return hash;
}

template <class Edit>
void store::modify(std::string_view owner, Edit edit) {
  replica& copy = copies_[std::string(owner)];
  hash_ -= hash_of({owner, copy.at});
  weight_ -= copy.weight();
  edit(copy);
  copy.drop_old_tombstones();
  hash_ += hash_of({owner, copy.at});
  weight_ += copy.weight();
}

const replica& store::copy_of(std::string_view owner) const {
  static const replica none;
  const auto found = copies_.find(owner);
  return found == copies_.end() ? none : found->second;
}

bool store::has_room(const replica& held, std::size_t weight) const noexcept {
  return weight <= state_limits::per_member && weight_ - held.weight() + weight <= capacity_;
}

void store::put(std::string_view owner, replica& into, const change& next) const {
  if (into.find(next.key) != next.value) on_change_(owner, next.key, next.value);
  into.put(next);
}

void store::replace(std::string_view owner, replica& held, replica fresh) const {
  held.for_each([&](std::string_view key, std::string_view /*value*/) {
    if (!fresh.find(key)) on_change_(owner, key, std::nullopt);
  });
  fresh.for_each([&](std::string_view key, std::string_view value) {
    if (held.find(key) != value) on_change_(owner, key, value);
  });
  held = std::move(fresh);
}

result<> store::write(std::string_view key, std::optional<std::string_view> value) {
  if (key.empty() || key.size() > state_limits::longest_key) return gossip_errc::bad_state_key;
  const replica& held = copy_of(own_name_);
  const change next{held.at.version + 1, key, value};
  if (value && (value->size() > state_limits::longest_value ||
                !has_room(held, held.weight() - held.weight_of(key) + next.weight())))
    return gossip_errc::state_too_large;
  if (held.find(key) == value) return {};
  modify(own_name_, [&](replica& own) {
    put(own_name_, own, next);
    own.at = {std::max(own.at.epoch, life_), next.version};
  });
  return {};
}

void store::outbid(const position& heard, random_generator& random) {
  modify(own_name_, [&](replica& own) {
    own.at.epoch = std::max(own.at.epoch, life_);
    // The jump is random, or two runs that hear the same old news would share an epoch.
    if (heard.is_after(own.at))
      own.at.epoch = std::min(heard.epoch + 1 + random.below(UINT32_MAX), highest_number);
    // Even a state that was never written must be published, to replace the old one.
    own.at.version = std::max<std::uint64_t>(own.at.version, 1);
  });
}

store::verdict store::judge(const head& offered) const {
  const replica& held = copy_of(offered.owner);
  if (offered.owner == own_name_ || !offered.at.is_after(held.at)) return verdict::old;
  return has_room(held, offered.weight) ? verdict::news : verdict::refused;
}

store::verdict store::apply(const update& next) {
  if (const verdict worth = judge(next.to); worth != verdict::news) return worth;
  const std::string_view owner = next.to.owner;
  const replica& held = copy_of(owner);
  // Where a copy can be continued it is, so that no update rewrites what was passed on already.
  const bool is_whole =
      held.at.epoch != next.to.at.epoch || held.at.version < std::max(next.base, next.floor);
  if (is_whole && next.base != 0) return verdict::gap;

  const std::ranges::subrange unseen(
      std::ranges::upper_bound(next.changes, is_whole ? 0 : held.at.version, {}, &change::version),
      next.changes.end());
  std::size_t weight = is_whole ? 0 : held.weight();
  for (const change& each : unseen)
    weight += (each.value ? each.weight() : 0) - (is_whole ? 0 : held.weight_of(each.key));
  if (weight != next.to.weight) return verdict::refused;

  modify(owner, [&](replica& copy) {
    if (is_whole) {
      replica fresh;
      fresh.floor = next.floor;
      for (const change& each : unseen) fresh.put(each);
      replace(owner, copy, std::move(fresh));
    } else {
      for (const change& each : unseen) put(owner, copy, each);
    }
    copy.at = next.to.at;
  });
  return verdict::news;
}

void store::forget(std::string_view owner) {
  const auto found = copies_.find(owner);
  if (found == copies_.end()) return;
  modify(owner, [&](replica& copy) { replace(owner, copy, {}); });
  copies_.erase(found);
}

std::optional<std::string_view> store::find(std::string_view owner, std::string_view key) const {
  return copy_of(owner).find(key);
}

std::vector<state_entry> store::entries() const {
  std::vector<state_entry> all;
  for (const auto& each : copies_)
    each.second.for_each([&](const std::string& key, const std::string& value) {
      all.push_back({each.first, key, value});
    });
  return all;
}

head store::head_of(std::string_view owner) const {
  const replica& held = copy_of(owner);
  return {owner, held.at, held.weight()};
}

std::vector<head> store::heads() const {
  std::vector<head> all;
  all.reserve(copies_.size());
  for (const auto& [owner, held] : copies_) all.push_back({owner, held.at, held.weight()});
  return all;
}

std::optional<update> store::update_for(const head& theirs) const {
  const replica& held = copy_of(theirs.owner);
  if (!held.at.is_after(theirs.at)) return std::nullopt;
  const bool can_follow = theirs.at.epoch == held.at.epoch && theirs.at.version >= held.floor;
  const std::uint64_t base = can_follow ? theirs.at.version : 0;
  return update{head_of(theirs.owner), base, held.floor, held.changes_after(base)};
}

}  // namespace ringlet::gossip::detail::replication
