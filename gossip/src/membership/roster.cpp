#include "membership/roster.hpp"

#include <ringlet/random.hpp>

#include <algorithm>

namespace ringlet::gossip::detail {

std::size_t roster::place_of(const record& listed) const noexcept {
  auto found = std::ranges::lower_bound(order_, listed.rank, {}, &position::rank);
  while (found->entry != &listed) ++found;
  return found - order_.begin();
}

record& roster::add(std::string_view name, std::uint64_t rank) {
  auto& [kept_name, added] = *by_name_.try_emplace(std::string(name)).first;
  added.name = kept_name;
  list(added, rank);
  return added;
}

void roster::list(record& added, std::uint64_t rank) {
  added.rank = rank;
  order_.insert(std::ranges::upper_bound(order_, rank, {}, &position::rank), {rank, &added});
}

roster::table::node_type roster::take(record& listed) {
  order_.erase(order_.begin() + static_cast<std::ptrdiff_t>(place_of(listed)));
  return by_name_.extract(by_name_.find(listed.name));
}

void roster::erase(record& listed) { take(listed); }

void roster::transfer(record& listed, roster& to, std::uint64_t new_rank) {
  to.list(to.by_name_.insert(take(listed)).position->second, new_rank);
}

std::uint64_t ring_rank(std::string_view name) noexcept {
  std::uint64_t rank = 0;
  for (const char c : name) rank = random_generator(rank + static_cast<unsigned char>(c))();
  return rank;
}

}  // namespace ringlet::gossip::detail
