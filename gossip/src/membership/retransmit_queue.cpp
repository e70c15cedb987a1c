#include "membership/retransmit_queue.hpp"

#include <iterator>
#include <utility>
#include <vector>

namespace ringlet::gossip::detail {

void retransmit_queue::push(std::string_view subject, std::string message, unsigned sends) {
  const turn place{sends, ++pushed_};
  item added{std::move(message), !subject.empty(), {}};
  if (added.has_subject) {
    const auto [entry, is_new] = subjects_.try_emplace(std::string(subject), place);
    if (!is_new) items_.erase(std::exchange(entry->second, place));
    added.subject = entry;
  }
  items_.emplace(place, std::move(added));
}

void retransmit_queue::fill(wire::compound& packet) {
  // Looking through a long queue for something that fits the last bytes is not worth it.
  constexpr int most_misfits = 8;
  std::vector<decltype(items_)::node_type> sent;
  int misfits = 0;
  for (auto next = items_.begin(); next != items_.end() && misfits < most_misfits;) {
    if (next->second.message.size() > packet.room()) {
      ++misfits;
      ++next;
    } else {
      packet.add(next->second.message);
      sent.push_back(items_.extract(next++));
    }
  }
  for (auto& each : sent) {
    const item& what = each.mapped();
    if (--each.key().sends_left > 0) {
      if (what.has_subject) what.subject->second = each.key();
      items_.insert(std::move(each));
    } else if (what.has_subject) {
      subjects_.erase(what.subject);
    }
  }
}

void retransmit_queue::keep_at_most(std::size_t count) {
  while (items_.size() > count) {
    const auto last = std::prev(items_.end());
    if (last->second.has_subject) subjects_.erase(last->second.subject);
    items_.erase(last);
  }
}

}  // namespace ringlet::gossip::detail
