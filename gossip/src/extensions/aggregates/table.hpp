#pragma once

#include <ringlet/random.hpp>
#include <ringlet/result.hpp>

#include "extensions/aggregates/push_sum.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::detail::aggregates {

/// Packs entries into as few datagrams as their receivers allow.
class outbox {
 public:
  struct datagram {
    std::string to, payload;
  };

  explicit outbox(std::size_t longest_datagram) noexcept : longest_(longest_datagram) {}

  void add(std::string_view to, const entry& added);
  const std::vector<datagram>& datagrams() const noexcept { return datagrams_; }

 private:
  std::size_t longest_;
  std::vector<datagram> datagrams_;
};

/// All the aggregates that a member knows. Its only time is the rounds that it is told to run.
class table {
 public:
  /// Twice what `set` allows: for names that were set at once in different places, or are expiring.
  static constexpr std::size_t most_stored = 2 * most_aggregates;

  explicit table(random_generator random) noexcept;

  result<> set(std::string name, double value);
  result<> clear(std::string_view name);
  estimate read(std::string_view name) const noexcept;

  void set_members(std::size_t count) noexcept { around_.members = count; }
  void set_chosen(const std::vector<std::string>& chosen) { around_.chosen = chosen; }
  void on_arrival(std::string_view peer, outbox& out);
  void on_departure(std::string_view peer);

  /// False if it is not valid, or has a name that there is no room for.
  bool receive(const sender_id& from, std::string_view datagram, outbox& out);

  /// True if a random peer is due a `knock`.
  [[nodiscard]] bool run_round(bool is_heartbeat, outbox& out);

  /// Tells `peer` the names. A member that nobody has chosen learns of them in no other way.
  void knock(std::string_view peer, outbox& out) const;

  std::size_t size() const noexcept { return sums_.size(); }

  /// Whether it needs another round before the next heartbeat.
  bool is_busy() const noexcept;

 private:
  push_sum* find(std::string_view name) noexcept;
  push_sum& add(std::string name);

  std::map<std::string, push_sum, std::less<>> sums_;
  surroundings around_;
  random_generator random_;
  unsigned knocks_left_ = 0;
};

}  // namespace ringlet::gossip::detail::aggregates
