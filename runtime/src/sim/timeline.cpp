#include "sim/timeline.hpp"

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
  settle(what.place_, {std::max(due, now_), ++scheduled_, &what});
}

void timeline::remove(event& what) noexcept {
  const entry last = heap_.back();
  heap_.pop_back();
  what.line_ = nullptr;
  if (last.what != &what) settle(what.place_, last);
}

void timeline::settle(std::size_t place, entry item) noexcept {
  const auto fill_from = [&](std::size_t source) {
    heap_[place] = heap_[source];
    heap_[place].what->place_ = place;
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
  heap_[place] = item;
  item.what->place_ = place;
}

void timeline::advance() noexcept {
  now_ = next_due();
  while (!heap_.empty() && heap_.front().due == now_) {
    event& next = *heap_.front().what;
    remove(next);
    next.happen();
  }
}

void timeline::discard_all() noexcept {
  while (!heap_.empty()) {
    event& last = *heap_.back().what;
    remove(last);
    last.discard();
  }
}

}  // namespace ringlet::detail
