// The aggregates' datagrams, each a run of entries. docs/aggregates.md has the format.
#pragma once

#include "extensions/aggregates/amount.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::detail::aggregates {

/// A distance in hops that stands for "there is none".
inline constexpr std::uint8_t out_of_reach = 63;

/// The lowest or highest value that is known, and how far away its holder is.
struct extreme {
  double value = 0;
  std::uint8_t hops = out_of_reach;

  bool operator==(const extreme&) const = default;
};

/// What a member believes about one aggregate.
struct belief {
  double average = 0;
  double share = 0;  ///< Of the members, those that hold a value.
  extreme minimum{}, maximum{};
  std::uint8_t nearest_holder = out_of_reach;

  /// False while the member's mass gives no ratios, so that `average` and `share` are old.
  bool is_sound = false;

  bool operator==(const belief&) const = default;
};

/// The numbers are on the wire.
enum class entry_kind : std::uint8_t {
  knock,    ///< The name exists.
  refusal,  ///< The sender keeps no link for the receiver's `echoed_epoch`.
  report,   ///< The whole of the sender's end of a link.
};

struct entry {
  entry_kind kind = entry_kind::knock;
  std::string_view name{};
  std::uint64_t echoed_epoch = 0;  ///< The receiver's, or zero if the sender has not heard it.
  std::uint64_t epoch = 0;
  std::uint64_t number = 0;
  std::uint64_t acknowledged = 0;
  bool has_chosen = false;
  bool wants_answer = false;
  mass pushed{};  ///< All that was pushed under these two epochs.
  belief believed{};

  bool operator==(const entry&) const = default;
};

bool is_valid_name(std::string_view name) noexcept;
bool is_valid_value(double value) noexcept;

void put_entry(std::string& out, const entry& added);

/// The entries view `datagram`. If any is not valid, there are none.
std::optional<std::vector<entry>> read_entries(std::string_view datagram);

}  // namespace ringlet::gossip::detail::aggregates
