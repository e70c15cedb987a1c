#include "membership/options.hpp"

#include <ringlet/gossip/node.hpp>

#include "membership/membership.hpp"

#include <algorithm>

namespace ringlet::gossip {

using namespace std::chrono_literals;

profile profile::wan() noexcept {
  return {.probe_interval = 5s,
          .probe_timeout = 3s,
          .suspicion_multiplier = 6,
          .gossip_interval = 500ms,
          .gossip_nodes = 4,
          .gossip_to_the_dead = 60s,
          .push_pull_interval = 60s,
          .stream_timeout = 30s};
}

profile profile::local() noexcept {
  return {.probe_timeout = 200ms,
          .indirect_checks = 1,
          .suspicion_multiplier = 3,
          .retransmit_multiplier = 2,
          .gossip_interval = 100ms,
          .gossip_to_the_dead = 15s,
          .push_pull_interval = 15s,
          .stream_timeout = 1s};
}

namespace detail {
namespace {

bool is_valid(const profile& timing) {
  const auto is_interval = [](clock::duration each) { return each >= 1ms && each <= 24h; };
  const auto is_count = [](unsigned each) { return each >= 1 && each <= 1000; };
  return timing.probe_timeout < timing.probe_interval &&
         std::ranges::all_of(std::array{timing.probe_interval, timing.probe_timeout,
                                        timing.gossip_interval, timing.gossip_to_the_dead,
                                        timing.push_pull_interval, timing.stream_timeout},
                             is_interval) &&
         std::ranges::all_of(std::array{timing.indirect_checks, timing.suspicion_multiplier,
                                        timing.retransmit_multiplier, timing.gossip_nodes},
                             is_count);
}

bool is_loopback(const net::endpoint& place) {
  return place.address().starts_with("127.") || place.with_port(0) == net::endpoint::loopback_v6(0);
}

bool is_wildcard(const net::endpoint& place) {
  return place.with_port(0) == (place.is_v6() ? net::endpoint::any_v6(0) : net::endpoint::any(0));
}

}  // namespace

result<> check(const node_options& options) {
  const net::endpoint advertised = options.advertise.value_or(options.bind);
  const bool is_protected =
      !options.keys.empty() && options.verify_incoming && options.verify_outgoing;
  const auto [lowest, highest, spoken] = options.versions;

  if (options.name.empty() || options.name.size() > longest_name) return gossip_errc::bad_name;
  if (options.label.size() > UINT8_MAX) return gossip_errc::bad_label;
  if (options.meta.size() > node::longest_meta) return gossip_errc::meta_too_long;
  if (options.keys.size() > most_keys) return gossip_errc::too_many_keys;
  if (!is_valid(options.timing)) return gossip_errc::bad_timing;
  if (spoken < lowest || spoken > highest) return gossip_errc::bad_versions;
  if (options.event_capacity < 1 || options.event_capacity > std::size_t{1} << 24)
    return gossip_errc::bad_event_capacity;
  if (!is_protected && !options.allow_plaintext &&
      !(is_loopback(options.bind) && is_loopback(advertised)))
    return gossip_errc::needs_key;
  if (is_wildcard(advertised)) return gossip_errc::needs_address;
  return {};
}

}  // namespace detail
}  // namespace ringlet::gossip
