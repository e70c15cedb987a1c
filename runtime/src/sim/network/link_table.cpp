#include "sim/network/link_table.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace ringlet::detail::inet {
namespace {

/// It takes some time, so that tasks that talk over it cannot keep the clock from moving.
constexpr sim::link loopback{.latency = std::chrono::microseconds(1), .jitter = clock::duration(0)};

void check_chance(const char* name, double chance) {
  if (chance >= 0 && chance <= 1) return;
  throw std::invalid_argument(std::string("a link's ") + name +
                              " is a probability from 0 to 1, not " + std::to_string(chance));
}

void check_time(const char* name, delay time) {
  if (time.length() > std::chrono::hours(24))
    throw std::invalid_argument(std::string("a link's ") + name + " is at most 24 hours");
}

sim::link checked(const sim::link& quality) {
  check_time("latency", quality.latency);
  check_time("jitter", quality.jitter);
  check_chance("loss", quality.loss);
  check_chance("duplication", quality.duplication);
  check_chance("reordering", quality.reordering);
  check_chance("short_transfers", quality.short_transfers);
  check_chance("resets", quality.resets);
  return quality;
}

std::uint64_t key_of(node_id from, node_id to) { return (std::uint64_t{from} << 32) | to; }

}  // namespace

void link_table::set_default(const sim::link& quality) { default_ = checked(quality); }

void link_table::set(node_id from, node_id to, const sim::link& quality) {
  special_.insert_or_assign(key_of(from, to), checked(quality));
}

const sim::link& link_table::between(node_id from, node_id to) const noexcept {
  if (from == to) return loopback;
  const auto found = special_.find(key_of(from, to));
  return found == special_.end() ? default_ : found->second;
}

void link_table::set_obstacle(std::span<const node_id> from, std::span<const node_id> to,
                              std::optional<obstacle> what) {
  if (from.empty() || to.empty()) return;
  obstacles_.resize(std::max<std::size_t>(obstacles_.size(), std::ranges::max(from) + 1));
  const std::size_t width = std::ranges::max(to) + 1;
  std::unordered_map<std::shared_ptr<const row>, std::shared_ptr<const row>> successors;
  for (const node_id sender : from) {
    std::shared_ptr<const row>& current = obstacles_[sender];
    std::shared_ptr<const row>& next = successors[current];
    if (!next) {
      row changed = current ? *current : row();
      changed.resize(std::max(changed.size(), width));
      for (const node_id receiver : to) changed[receiver] = what;
      next = std::make_shared<const row>(std::move(changed));
    }
    current = next;
  }
}

}  // namespace ringlet::detail::inet
