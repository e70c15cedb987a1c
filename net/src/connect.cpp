#include <ringlet/channel.hpp>
#include <ringlet/net/resolve.hpp>
#include <ringlet/net/tcp_stream.hpp>
#include <ringlet/select.hpp>
#include <ringlet/task_group.hpp>
#include <ringlet/timeout.hpp>

#include "connect_policy.hpp"

#include <algorithm>
#include <variant>

namespace ringlet::net {
namespace {

/// RFC 8305, section 5.
constexpr clock::duration shortest_stagger = std::chrono::milliseconds(10);

int usefulness(std::error_code error) {
  using enum std::errc;
  // A machine without IPv6 says this of half the addresses, whatever the state of the server.
  if (error == address_family_not_supported || error == address_not_available ||
      error == network_unreachable)
    return 0;
  return error == host_unreachable || error == timed_out ? 1 : 2;
}

struct attempt_outcome {
  std::size_t index;
  result<tcp_stream> connection;
};

task<> attempt(endpoint to, std::size_t index, sender<attempt_outcome> outcomes) {
  result<tcp_stream> connection = co_await tcp_stream::connect(to);
  // It fails only when the race is over, and then the connection closes here.
  static_cast<void>(outcomes.try_send({index, std::move(connection)}));
}

/// Starts the next attempt whenever one fails, or `stagger` passes with no news.
task<result<tcp_stream>> run_attempts(task_group& attempts, std::vector<endpoint> order,
                                      delay stagger) {
  const auto [report, outcomes] = make_channel<attempt_outcome>(order.size());
  std::vector<std::error_code> errors(order.size());
  for (std::size_t started = 0, failed = 0; failed < order.size();) {
    if (started < order.size()) {
      attempts.spawn(attempt(order[started], started, report));
      ++started;
    }
    const delay patience = started < order.size() ? stagger : delay::forever();
    auto news = co_await select(outcomes.receive(), sleep_for(patience));
    if (news.index() == 1) continue;

    attempt_outcome& ended = *std::get<0>(news);
    if (ended.connection) {
      attempts.cancel();
      co_return std::move(ended.connection);
    }
    errors[ended.index] = ended.connection.error();
    ++failed;
  }
  co_return most_useful(errors);
}

task<result<tcp_stream>> race(std::vector<endpoint> candidates, delay stagger) {
  if (candidates.empty()) co_return net_errc::no_endpoints;
  co_return co_await with_group([&](task_group& attempts) {
    return run_attempts(attempts, interleave_families(candidates),
                        std::max(stagger.length(), shortest_stagger));
  });
}

task<result<tcp_stream>> race(task<result<std::vector<endpoint>>> resolving, delay stagger) {
  result<std::vector<endpoint>> candidates = co_await resolving;
  if (!candidates) co_return candidates.error();
  co_return co_await race(std::move(*candidates), stagger);
}

}  // namespace

std::vector<endpoint> interleave_families(const std::vector<endpoint>& preferred) {
  std::vector<endpoint> leading;
  std::vector<endpoint> other;
  for (const endpoint& each : preferred)
    (each.is_v6() == preferred.front().is_v6() ? leading : other).push_back(each);

  std::vector<endpoint> order;
  for (std::size_t turn = 0; order.size() < preferred.size(); ++turn) {
    if (turn < leading.size()) order.push_back(leading[turn]);
    if (turn < other.size()) order.push_back(other[turn]);
  }
  return order;
}

std::error_code most_useful(const std::vector<std::error_code>& errors) {
  return *std::ranges::max_element(errors, {}, usefulness);
}

task<result<tcp_stream>> tcp_stream::connect(std::vector<endpoint> candidates,
                                             connect_options options) {
  return as_task(timeout(options.timeout, race(std::move(candidates), options.stagger)));
}

task<result<tcp_stream>> tcp_stream::connect(host_port to, connect_options options) {
  return as_task(timeout(options.timeout, race(resolve(std::move(to)), options.stagger)));
}

task<result<tcp_stream>> tcp_stream::connect(std::string host_and_port, connect_options options) {
  return as_task(
      timeout(options.timeout, race(resolve(std::move(host_and_port)), options.stagger)));
}

}  // namespace ringlet::net
