#include "extensions/aggregates/table.hpp"

#include <ringlet/gossip/error.hpp>

#include <algorithm>

namespace ringlet::gossip::detail::aggregates {
namespace {

/// How many knocks a member gets, on average, when it or a name is new.
constexpr unsigned knocks_for_news = 8;

/// A report by a member that knows no holder must not bring a name back, or it would never end.
bool introduces_its_name(const entry& each) noexcept {
  return each.kind == entry_kind::knock || each.believed.nearest_holder != out_of_reach;
}

}  // namespace

void outbox::add(std::string_view to, const entry& added) {
  std::string encoded;
  put_entry(encoded, added);
  const auto last = std::ranges::find(datagrams_.rbegin(), datagrams_.rend(), to, &datagram::to);
  if (last != datagrams_.rend() && last->payload.size() + encoded.size() <= longest_)
    last->payload += encoded;
  else
    datagrams_.push_back({std::string(to), std::move(encoded)});
}

// The counter starts anywhere, so that an echo of an earlier life's epoch is not taken for one's
// own.
table::table(random_generator random) noexcept : random_(random) {
  around_.counter = random_.below(1U << 27);
}

push_sum* table::find(std::string_view name) noexcept {
  const auto found = sums_.find(name);
  return found == sums_.end() ? nullptr : &found->second;
}

push_sum& table::add(std::string name) {
  knocks_left_ = knocks_for_news;
  return sums_[std::move(name)];
}

result<> table::set(std::string name, double value) {
  if (!is_valid_name(name)) return gossip_errc::bad_value_name;
  if (!is_valid_value(value)) return gossip_errc::bad_value;
  push_sum* known = find(name);
  if (!known || !known->knows_a_holder()) {
    const auto in_use = static_cast<std::size_t>(std::ranges::count_if(
        sums_, [](const auto& each) { return each.second.knows_a_holder(); }));
    if (in_use >= most_aggregates || (!known && size() >= most_stored))
      return gossip_errc::too_many_values;
  }
  (known ? *known : add(std::move(name))).set(value, around_);
  return {};
}

result<> table::clear(std::string_view name) {
  if (!is_valid_name(name)) return gossip_errc::bad_value_name;
  const auto found = sums_.find(name);
  if (found == sums_.end()) return {};
  found->second.set(std::nullopt, around_);
  if (found->second.has_expired()) sums_.erase(found);
  return {};
}

estimate table::read(std::string_view name) const noexcept {
  const auto found = sums_.find(name);
  return found == sums_.end() ? estimate() : found->second.read(around_.members);
}

void table::on_arrival(std::string_view peer, outbox& out) {
  if (random_.below(around_.members) < knocks_for_news) knock(peer, out);
}

void table::on_departure(std::string_view peer) {
  for (auto& [name, sum] : sums_) sum.drop_link(peer);
}

bool table::receive(const sender_id& from, std::string_view datagram, outbox& out) {
  const std::optional<std::vector<entry>> entries = read_entries(datagram);
  if (!entries) return false;
  bool had_room = true;
  for (const entry& each : *entries) {
    push_sum* sum = find(each.name);
    if (!sum && introduces_its_name(each)) {
      if (size() < most_stored) sum = &add(std::string(each.name));
      had_room = had_room && sum != nullptr;
    }
    if (each.kind == entry_kind::refusal && sum) sum->on_refusal(from.name, each.echoed_epoch);
    if (each.kind != entry_kind::report || (sum && sum->receive(from, each, around_))) continue;

    // A first call by a chooser gets silence instead, since a refusal would make it call anew.
    if (!each.has_chosen || each.echoed_epoch != 0)
      out.add(from.name,
              {.kind = entry_kind::refusal, .name = each.name, .echoed_epoch = each.epoch});
  }
  return had_room;
}

bool table::run_round(bool is_heartbeat, outbox& out) {
  for (auto& named : sums_)
    named.second.run_round(around_, is_heartbeat, [&](const std::string& to, entry& report) {
      report.name = named.first;
      out.add(to, report);
    });
  std::erase_if(sums_, [](const auto& each) { return each.second.has_expired(); });
  if (knocks_left_ == 0) return is_heartbeat;
  --knocks_left_;
  return true;
}

void table::knock(std::string_view peer, outbox& out) const {
  for (const auto& [name, sum] : sums_)
    if (sum.knows_a_holder()) out.add(peer, {.kind = entry_kind::knock, .name = name});
}

bool table::is_busy() const noexcept {
  return knocks_left_ > 0 ||
         std::ranges::any_of(sums_, [](const auto& each) { return each.second.is_busy(); });
}

}  // namespace ringlet::gossip::detail::aggregates
