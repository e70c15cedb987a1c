#include "dashboard.hpp"

#include <fmt/format.h>
#include <ringlet/interval.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/net/host_port.hpp>
#include <ringlet/when_all.hpp>

#include "gossip/output.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace examples {
namespace {

namespace gossip = ringlet::gossip;
using ringlet::task;
using ringlet::net::endpoint;

constexpr const char* rate_name = "requests per second";
constexpr const char* page_key = "http";
constexpr const char* mode_key = "mode";
constexpr const char* work_stealing = "work-stealing";
constexpr const char* leader_followers = "leader-followers";

constexpr auto between_samples = std::chrono::milliseconds(500);
constexpr std::size_t samples_in_rate = 4;
constexpr double change_worth_sharing = 0.02;

constexpr std::size_t kept_samples = 121;  // A minute.
constexpr std::size_t kept_messages = 50;
constexpr std::size_t kept_departures = 20;

template <class Item>
void remember(std::deque<Item>& kept, std::size_t limit, Item newest) {
  kept.push_back(std::move(newest));
  if (kept.size() > limit) kept.pop_front();
}

double seconds_since(ringlet::clock::time_point then) {
  return std::chrono::duration<double>(ringlet::clock::now() - then).count();
}

void append(std::string& list, const std::string& item) {
  if (!list.empty()) list += ',';
  list += item;
}

/// A member can publish anything. Only a numeric address makes a link, which is written afresh.
std::string link_json(const std::optional<std::string>& published) {
  if (!published) return "null";
  const auto parts = ringlet::net::host_port::parse(*published);
  if (!parts) return "null";
  const auto address = endpoint::parse(parts->host, parts->port);
  return address ? json_string("http://" + address->to_string() + "/") : "null";
}

std::string mode_json(const std::optional<std::string>& published) {
  const bool is_known = published == work_stealing || published == leader_followers;
  return published && is_known ? json_string(*published) : "null";
}

std::string workers_json() {
  std::string list;
  for (const ringlet::worker_metrics& each : ringlet::current_metrics().workers)
    append(list, fmt::format(R"({{"steals":{},"turns":{}}})", each.steals, each.turns_as_leader));
  return list;
}

}  // namespace

// Replicated state: each member sets its own keys, and any member can get them.
dashboard::dashboard(gossip::node& node, endpoint page, ringlet::scheduling mode)
    : node_(node),
      mode_(mode == ringlet::scheduling::work_stealing ? work_stealing : leader_followers),
      samples_{{.time = ringlet::clock::now()}} {
  // Nobody can connect to a wildcard, but it covers the address that this member advertises.
  if (page == endpoint::any(page.port()) || page == endpoint::any_v6(page.port()))
    page = node.self().address.with_port(page.port());
  node.set(page_key, page.to_string()).value();
  node.set(mode_key, mode_).value();
  node.set_value(rate_name, 0).value();
}

task<> dashboard::follow_cluster(gossip::subscription members, gossip::topic_reader messages) {
  co_await ringlet::when_all(share_rate(), record_messages(std::move(messages)),
                             record_departures(std::move(members)));
}

// Push-sum: each member sets its own share, and any member can read an estimate of the sum.
task<> dashboard::share_rate() {
  for (ringlet::interval ticks(between_samples);;) {
    co_await ticks.next();
    const sample now{.time = ringlet::clock::now(),
                     .requests = requests_.load(std::memory_order_relaxed),
                     .cluster_rate = node_.aggregate(rate_name)};

    const std::scoped_lock guard(mutex_);
    const sample& then = samples_[samples_.size() - std::min(samples_.size(), samples_in_rate)];
    const double rate =
        static_cast<double>(now.requests - then.requests) / seconds_since(then.time);
    remember(samples_, kept_samples, now);

    // If every flicker were shared, the estimate would never settle.
    if (std::abs(rate - own_rate_) <= change_worth_sharing * own_rate_) continue;
    own_rate_ = rate;
    node_.set_value(rate_name, rate).value();
  }
}

// Broadcast: a reader gets each message on its topic once, this node's own too.
task<> dashboard::record_messages(gossip::topic_reader reader) {
  for (;;) {
    const ringlet::result<gossip::topic_message> next = co_await reader.receive();
    if (!next && next.error() != ringlet::errc::lagged) co_return;

    const std::scoped_lock guard(mutex_);
    missed_messages_ = reader.missed();
    if (!next) continue;

    // Other programs may send far more than a POST can.
    std::string text = next->payload.substr(0, longest_message);
    if (next->payload.size() > longest_message) text += "…";
    remember(notes_, kept_messages, {ringlet::clock::now(), {next->sender, std::move(text)}});
  }
}

// Membership: `members()` lists only the live ones, so the others are noted as they go.
task<> dashboard::record_departures(gossip::subscription watched) {
  for (;;) {
    const ringlet::result<gossip::member_event> next = co_await watched.events.receive();
    if (next.error() == ringlet::errc::lagged) continue;
    if (!next) co_return;
    if (next->kind != gossip::change::left && next->kind != gossip::change::failed) continue;

    const std::scoped_lock guard(mutex_);
    std::erase_if(departures_, [&](const departure& earlier) {
      return earlier.event.subject.name == next->subject.name;
    });
    remember(departures_, kept_departures, {ringlet::clock::now(), *next});
  }
}

std::string dashboard::members_json() const {
  std::string list;
  const std::vector<gossip::member> live = node_.members();
  for (const gossip::member& each : live) {
    append(list, fmt::format(R"({{"name":{},"address":{},"health":"{}","page":{},"mode":{}}})",
                             json_string(each.name), json_string(each.address.to_string()),
                             each.is_suspect ? "suspect" : "alive",
                             link_json(node_.get(each.name, page_key)),
                             mode_json(node_.get(each.name, mode_key))));
  }
  for (const auto& [time, event] : departures_) {
    const gossip::member& gone = event.subject;
    if (std::ranges::binary_search(live, gone.name, {}, &gossip::member::name)) continue;
    append(list, fmt::format(R"({{"name":{},"address":{},"health":"{}","age":{:.1f}}})",
                             json_string(gone.name), json_string(gone.address.to_string()),
                             event.kind == gossip::change::left ? "left" : "failed",
                             seconds_since(time)));
  }
  return list;
}

std::string dashboard::history_json() const {
  std::string list;
  for (const sample& each : samples_) {
    append(list,
           fmt::format(R"({{"age":{:.2f},"sum":{:.2f},"settled":{}}})", seconds_since(each.time),
                       each.cluster_rate.sum, each.cluster_rate.is_settled));
  }
  return list;
}

std::string dashboard::messages_json() const {
  std::string list;
  for (const auto& [time, message] : notes_) {
    append(list, fmt::format(R"({{"age":{:.1f},"sender":{},"text":{}}})", seconds_since(time),
                             json_string(message.sender), json_string(message.payload)));
  }
  return list;
}

std::string dashboard::to_json() const {
  const gossip::estimate rate = node_.aggregate(rate_name);
  const std::scoped_lock guard(mutex_);
  return fmt::format(R"({{"name":{},"mode":"{}","requests":{},"workers":[{}],"members":[{}],)"
                     R"("rate":{{"own":{:.2f},"sum":{:.2f},"count":{},"settled":{}}},)"
                     R"("history":[{}],"messages":[{}],"missed_messages":{}}})",
                     json_string(node_.self().name), mode_, requests_.load(), workers_json(),
                     members_json(), own_rate_, rate.sum, rate.count, rate.is_settled,
                     history_json(), messages_json(), missed_messages_);
}

}  // namespace examples
