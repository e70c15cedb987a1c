#pragma once

#include <ringlet/sim/link.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace ringlet::detail {

using node_id = std::uint32_t;  ///< Dense, from 0.

enum class obstacle : std::uint8_t { drop, reject };

namespace inet {

/// Stands for an address that no node has.
inline constexpr node_id nowhere = UINT32_MAX;

/// What lies on the way from each node to each other.
class link_table {
 public:
  // These two throw `std::invalid_argument`.
  void set_default(const sim::link& quality);
  void set(node_id from, node_id to, const sim::link& quality);

  const sim::link& between(node_id from, node_id to) const noexcept;

  void set_obstacle(std::span<const node_id> from, std::span<const node_id> to,
                    std::optional<obstacle> what);
  void clear_obstacles() noexcept { obstacles_.clear(); }

  std::optional<obstacle> obstacle_between(node_id from, node_id to) const noexcept {
    if (from == to || from >= obstacles_.size() || !obstacles_[from]) return std::nullopt;
    const row& ahead = *obstacles_[from];
    return to < ahead.size() ? ahead[to] : std::nullopt;
  }

 private:
  /// By receiver. Senders that have always been named together share one.
  using row = std::vector<std::optional<obstacle>>;

  sim::link default_;
  std::unordered_map<std::uint64_t, sim::link> special_;
  std::vector<std::shared_ptr<const row>> obstacles_;  ///< By sender.
};

}  // namespace inet
}  // namespace ringlet::detail
