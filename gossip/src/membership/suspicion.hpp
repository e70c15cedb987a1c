#pragma once

#include <ringlet/gossip/options.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::detail {

/// Lifeguard's timer: the more members suspect somebody by themselves, the sooner it is over.
class suspicion {
 public:
  suspicion(std::string_view accuser, std::size_t members, const profile& timing,
            clock::time_point now)
      : accusers_{std::string(accuser)},
        began_(now),
        shortest_(timing.probe_interval * timing.suspicion_multiplier *
                  std::max(1.0, std::log10(static_cast<double>(members)))),
        wanted_(members < timing.suspicion_multiplier
                    ? 0
                    : std::max(timing.suspicion_multiplier, 2U) - 2),
        deadline_(now + length()) {}

  /// False if it changes nothing.
  bool confirm(std::string_view accuser, clock::time_point now) {
    if (accusers_.size() > wanted_ || std::ranges::find(accusers_, accuser) != accusers_.end())
      return false;
    accusers_.emplace_back(accuser);
    deadline_ = std::max(began_ + length(), now);
    return true;
  }

  std::string_view first_accuser() const noexcept { return accusers_.front(); }
  clock::time_point deadline() const noexcept { return deadline_; }
  void postpone(clock::time_point until) noexcept { deadline_ = until; }

 private:
  clock::duration length() const noexcept {
    constexpr double longest_factor = 6;
    const double progress =
        wanted_ == 0 ? 1 : std::log(static_cast<double>(accusers_.size())) / std::log(wanted_ + 1);
    return std::chrono::round<clock::duration>(
        shortest_ * (longest_factor - ((longest_factor - 1) * progress)));
  }

  std::vector<std::string> accusers_;
  clock::time_point began_;
  std::chrono::duration<double> shortest_;
  unsigned wanted_;  ///< Confirmations: the first accuser is none.
  clock::time_point deadline_;
};

}  // namespace ringlet::gossip::detail
