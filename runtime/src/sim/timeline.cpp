#include "sim/timeline.hpp"

#include "sim/footprint.hpp"

#include <algorithm>

namespace ringlet::detail {
namespace {

/// Children to a node of the heap. Four halve its depth, and lie in two cache lines.
constexpr std::size_t arity = 4;

}  // namespace

void timeline::schedule(event& what, clock::time_point due) {
  if (!what.is_scheduled()) {
    what.place_ = heap_.size();
    heap_.emplace_back();
    what.line_ = this;
  }
  settle(what.place_, {std::max(due, now_), ++scheduled_, false, &what});
}

void timeline::post(event& what, clock::time_point due) {
  heap_.emplace_back();
  settle(heap_.size() - 1, {std::max(due, now_), ++scheduled_, true, &what});
}

timeline::event& timeline::remove(std::size_t place) noexcept {
  event& removed = *heap_[place].what;
  removed.line_ = nullptr;
  const entry last = heap_.back();
  heap_.pop_back();
  if (place < heap_.size()) settle(place, last);
  return removed;
}

void timeline::put(std::size_t place, const entry& item) noexcept {
  heap_[place] = item;
  if (!item.is_posted) item.what->place_ = place;
}

void timeline::settle(std::size_t place, entry item) noexcept {
  const auto fill_from = [&](std::size_t source) {
    put(place, heap_[source]);
    place = source;
  };
  while (place > 0 && item.is_before(heap_[(place - 1) / arity])) fill_from((place - 1) / arity);
  for (std::size_t first = 0; (first = (arity * place) + 1) < heap_.size();) {
    std::size_t earliest = first;
    for (std::size_t i = first + 1; i < std::min(first + arity, heap_.size()); ++i)
      if (heap_[i].is_before(heap_[earliest])) earliest = i;
    if (!heap_[earliest].is_before(item)) break;
    fill_from(earliest);
  }
  put(place, item);
}

void timeline::advance() noexcept {
  now_ = next_due();
  while (!heap_.empty() && heap_.front().due == now_) {
    event& next = remove(0);
    // An event may lie inside a larger object, such as a packet.
    if (!heap_.empty()) memory_hint::around(heap_.front().what, 128, 64).fetch();
    next.happen();
  }
  if (!heap_.empty()) heap_.front().what->is_next();
}

void timeline::discard_all() noexcept {
  while (!heap_.empty()) remove(heap_.size() - 1).discard();
}

}  // namespace ringlet::detail
