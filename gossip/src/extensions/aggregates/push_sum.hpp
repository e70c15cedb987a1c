#pragma once

#include <ringlet/gossip/aggregate.hpp>

#include "extensions/aggregates/link.hpp"
#include "extensions/extension.hpp"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::detail::aggregates {

/// What all of a member's aggregates share.
struct surroundings {
  std::vector<std::string> chosen{};
  std::size_t members = 1;  ///< The peers and this one.

  /// The last number given to an epoch or a round.
  std::uint64_t counter = 0;
};

/// One member's part in one aggregate.
///
/// Its mass is never stored: it is always the input less the links' net outflows. So a new input,
/// or the end of a link, needs no bookkeeping, and no error outlives its cause.
class push_sum {
 public:
  static constexpr std::size_t most_links = 32;

  using report_sink = std::function<void(const std::string& to, entry& report)>;

  void set(std::optional<double> value, const surroundings& around);

  /// False if it keeps no link with the sender.
  bool receive(const sender_id& from, const entry& report, surroundings& around);
  void on_refusal(std::string_view from, std::uint64_t epoch);
  void drop_link(std::string_view peer);

  void run_round(surroundings& around, bool is_heartbeat, const report_sink& send);

  /// Whether it needs another round before the next heartbeat.
  bool is_busy() const noexcept;
  bool knows_a_holder() const noexcept { return believed_.nearest_holder != out_of_reach; }

  /// Whether nobody has held a value for long enough that the neighbours know it.
  bool has_expired() const noexcept;

  estimate read(std::size_t members) const noexcept;

 private:
  link* find_link(std::string_view peer) noexcept;
  void update_links(surroundings& around);
  mass own_mass() const noexcept;
  void update_belief(const mass& held, std::size_t members) noexcept;
  bool push_to_dissenters(const mass& held) noexcept;

  std::vector<link> links_;
  std::optional<double> input_;
  belief believed_{};
  belief announced_{};  ///< What it believed when it last told all its links.
  belief settled_on_{};
  unsigned calm_rounds_ = 0;
  unsigned heartbeats_without_holder_ = 0;
  bool has_unread_reports_ = false;
};

}  // namespace ringlet::gossip::detail::aggregates
