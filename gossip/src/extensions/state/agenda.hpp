#pragma once

#include "extensions/state/codec.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ringlet::gossip::detail::replication {

/// Whom to call next, and what is being fetched already. It does no I/O.
class agenda {
 public:
  /// A peer that said how far its own state has got.
  struct lead {
    std::string owner;
    position at;
    std::size_t weight;
  };

  void note_lead(const head& news) { leads_[std::string(news.owner)] = {news.at, news.weight}; }

  /// Takes the owners in turn, so that a busy one keeps no other waiting.
  std::optional<lead> take_lead() {
    const auto is_free = [this](const auto& each) {
      return !called_.contains(each.first) && !claimed_.contains(each.first);
    };
    auto next = std::find_if(leads_.upper_bound(last_lead_), leads_.end(), is_free);
    if (next == leads_.end()) next = std::ranges::find_if(leads_, is_free);
    if (next == leads_.end()) return std::nullopt;
    last_lead_ = next->first;
    const auto [at, weight] = leads_.extract(next).mapped();
    return lead{last_lead_, at, weight};
  }

  /// Only the newest is kept: any peer that differs is as good as another.
  void note_mismatch(std::string_view peer, std::uint64_t theirs) {
    if (!called_.contains(peer)) mismatch_.emplace(peer, theirs);
  }

  /// The peer, if it is still worth a call.
  std::optional<std::string> take_mismatch(std::uint64_t own) {
    auto taken = std::exchange(mismatch_, std::nullopt);
    if (!taken || called_.contains(taken->first) || !may_have_news(taken->second, own))
      return std::nullopt;
    return std::move(taken->first);
  }

  bool may_have_news(std::uint64_t theirs, std::uint64_t own) const {
    return theirs != 0 && theirs != own &&
           std::ranges::count(fruitless_, std::pair(theirs, own)) == 0;
  }

  /// Members that disagree for good about who is a peer would call each other for ever.
  void note_fruitless(std::uint64_t theirs, std::uint64_t own) {
    constexpr std::size_t most_remembered = 16;
    if (fruitless_.size() == most_remembered) fruitless_.erase(fruitless_.begin());
    fruitless_.emplace_back(theirs, own);
  }

  void note_peer_change(const std::string& name) {
    fruitless_.clear();
    leads_.erase(name);
  }

  void begin_call(const std::string& peer) { called_.insert(peer); }

  /// False if another call is fetching that member's state.
  bool claim(std::string_view owner, const std::string& source) {
    return claimed_.emplace(owner, source).second;
  }

  void end_call(const std::string& peer) {
    called_.erase(peer);
    std::erase_if(claimed_, [&](const auto& each) { return each.second == peer; });
  }

 private:
  std::map<std::string, std::pair<position, std::size_t>> leads_;
  std::string last_lead_;
  std::optional<std::pair<std::string, std::uint64_t>> mismatch_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> fruitless_;
  std::set<std::string, std::less<>> called_;
  std::map<std::string, std::string> claimed_;  ///< The source, by owner.
};

}  // namespace ringlet::gossip::detail::replication
