#include <ringlet/event.hpp>
#include <ringlet/net/error.hpp>
#include <ringlet/net/resolve.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/when_all_range.hpp>
#include <ringlet/when_any.hpp>

#include "membership/conversations.hpp"
#include "trimming.hpp"

#include <algorithm>
#include <mutex>

namespace ringlet::gossip::detail {
namespace {

constexpr std::uint16_t default_port = 7946;

/// A peer that hangs up may just be stopping. One that keeps doing so has another label.
constexpr int tries_after_hang_up = 4;

result<net::host_port> parse_seed(std::string_view text) {
  if (const auto numeric = net::endpoint::parse(text, default_port))
    return net::host_port{numeric->address(), default_port};
  result<net::host_port> parsed = net::host_port::parse(text);
  if (parsed.error() != net::net_errc::missing_port) return parsed;
  return net::host_port::parse(std::string(text) + ":" + std::to_string(default_port));
}

bool is_from_peer(std::error_code error) {
  return error.category() == make_error_code(gossip_errc::stopped).category();
}

/// One try of every seed.
class join_round {
 public:
  explicit join_round(engine& node) noexcept : node_(node) {}

  task<> run(const std::vector<net::host_port>& seeds) {
    std::vector<task<>> tries;
    tries.reserve(seeds.size());
    for (const net::host_port& each : seeds) tries.push_back(try_name(each));
    co_await when_any(when_all(std::move(tries)), outwait_stragglers(), node_.ended.wait());
  }

  // Once it has run.
  std::size_t joined = 0;
  std::error_code error = gossip_errc::no_seeds;
  bool may_get_better = false;
  bool met_hang_up = false;

 private:
  task<> try_name(net::host_port seed) {
    const auto addresses = co_await net::resolve(std::move(seed));
    if (!addresses) co_return note(addresses.error());
    const net::endpoint own = node_.address.to_endpoint();
    const bool has_own_family =
        std::ranges::count(*addresses, own.is_v6(), &net::endpoint::is_v6) > 0;
    std::vector<task<>> tries;
    for (const net::endpoint& each : *addresses)
      if (each != own)
        tries.push_back(try_address(each, has_own_family && each.is_v6() != own.is_v6()));
    co_await when_all(std::move(tries));
  }

  /// A name often has a spare address in the other IP family, where nothing ever listens. Failing
  /// to reach that is no reason to try again.
  task<> try_address(net::endpoint seed, bool is_spare) {
    const std::error_code outcome = (co_await exchange_members(node_, seed, true)).error();
    if (!outcome || !is_spare || is_from_peer(outcome)) note(outcome);
  }

  /// A silent seed must not hold up a join that has succeeded.
  task<> outwait_stragglers() {
    co_await first_success_.wait();
    co_await sleep_for(node_.options.timing.probe_timeout);
  }

  void note(std::error_code outcome) {
    const std::scoped_lock guard(mutex_);
    if (!outcome) {
      ++joined;
      first_success_.set();
      return;
    }
    if (outcome == gossip_errc::no_seeds) return;
    if (error == gossip_errc::no_seeds || is_from_peer(outcome)) error = outcome;
    // A name is free again once the cluster has noticed that its earlier holder is gone.
    may_get_better |= !is_from_peer(outcome) || outcome == gossip_errc::name_taken;
    met_hang_up |= outcome == gossip_errc::no_answer;
  }

  engine& node_;
  std::mutex mutex_;
  event first_success_;
};

}  // namespace

task<result<std::size_t>> join_seeds(engine& node, std::vector<std::string> seeds, delay patience) {
  std::vector<net::host_port> parsed;
  for (const std::string& each : seeds) {
    result<net::host_port> seed = parse_seed(trimmed(each));
    if (!seed) co_return seed.error();
    parsed.push_back(std::move(*seed));
  }

  const clock::time_point deadline = patience.from_now();
  const profile& timing = node.options.timing;
  clock::duration pause = timing.gossip_interval / 2;
  for (int hang_ups = 0; !node.has_stopped();) {
    join_round round(node);
    co_await round.run(parsed);
    if (node.has_stopped()) break;
    if (round.joined > 0) co_return round.joined;
    hang_ups += round.met_hang_up ? 1 : 0;
    const bool is_hopeful =
        round.may_get_better || (round.met_hang_up && hang_ups < tries_after_hang_up);
    if (!is_hopeful || clock::now() >= deadline) co_return round.error;
    co_await sleep_until(std::min(deadline, clock::now() + pause));
    pause = std::min(2 * pause, 2 * timing.probe_interval);
  }
  co_return gossip_errc::stopped;
}

}  // namespace ringlet::gossip::detail
