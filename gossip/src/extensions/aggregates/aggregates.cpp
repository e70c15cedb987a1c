// Runs the table of aggregates on a node.
#include <ringlet/event.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/timeout.hpp>

#include "extensions/aggregates/table.hpp"
#include "extensions/port.hpp"

#include <mutex>
#include <utility>

namespace ringlet::gossip {
namespace detail {
namespace {

using aggregates::outbox;

constexpr int rounds_per_gossip_interval = 4;
constexpr int gossip_intervals_per_heartbeat = 10;

class aggregator final : public extension {
 public:
  explicit aggregator(extension_port port) noexcept : port_(port) {}

  task<> run() override {
    const clock::duration interval = port_.options().timing.gossip_interval;
    const clock::duration between_heartbeats = interval * gossip_intervals_per_heartbeat;
    for (;;) {
      co_await has_work_.wait();
      // Members learn a name at the same time. Out of step, one call serves both ends of a link.
      const clock::duration offset(random_generator().below(between_heartbeats.count()));
      for (clock::time_point heartbeat = clock::now() + offset;;) {
        const bool is_heartbeat = clock::now() >= heartbeat;
        if (is_heartbeat) heartbeat = clock::now() + between_heartbeats;
        if (!run_round(is_heartbeat)) break;
        co_await sleep_for(interval / rounds_per_gossip_interval);
        if (!has_work_.is_set())
          std::ignore = co_await timeout(heartbeat - clock::now(), has_work_.wait());
      }
    }
  }

  void on_peer(const std::string& name, bool is_present) override {
    const std::scoped_lock guard(mutex_);
    if (table_.size() == 0) return;
    outbox out = begin();
    if (is_present)
      table_.on_arrival(name, out);
    else
      table_.on_departure(name);
    finish(out);
  }

  void on_neighbours(const std::vector<std::string>& chosen) override {
    const std::scoped_lock guard(mutex_);
    table_.set_chosen(chosen);
    if (table_.size() > 0) has_work_.set();
  }

  bool on_datagram(const sender_id& from, std::string_view payload) override {
    const std::scoped_lock guard(mutex_);
    outbox out = begin();
    const bool is_valid = table_.receive(from, payload, out);
    finish(out);
    return is_valid;
  }

  template <class Edit>
  result<> change(Edit edit) {
    if (port_.has_stopped()) return gossip_errc::stopped;
    const std::scoped_lock guard(mutex_);
    const outbox out = begin();
    const result<> outcome = edit(table_);
    finish(out);
    return outcome;
  }

  estimate read(std::string_view name) {
    const std::scoped_lock guard(mutex_);
    count_members();
    estimate found = table_.read(name);
    found.is_settled = found.is_settled && !port_.has_stopped();
    return found;
  }

 private:
  /// False once there are no aggregates.
  bool run_round(bool is_heartbeat) {
    const std::scoped_lock guard(mutex_);
    has_work_.reset();
    outbox out = begin();
    if (table_.run_round(is_heartbeat, out))
      if (const std::optional<std::string> peer = port_.random_peer()) table_.knock(*peer, out);
    finish(out);
    return table_.size() > 0;
  }

  // These three need the lock.

  void count_members() { table_.set_members(port_.peer_count() + 1); }

  outbox begin() {
    count_members();
    if (longest_datagram_ == 0) longest_datagram_ = port_.longest_datagram();
    return outbox(longest_datagram_);
  }

  void finish(const outbox& out) {
    for (const outbox::datagram& each : out.datagrams()) port_.send(each.to, each.payload);
    if (table_.is_busy()) has_work_.set();
  }

  extension_port port_;
  event has_work_;

  std::mutex mutex_;
  aggregates::table table_{random_generator()};
  std::size_t longest_datagram_ = 0;  ///< The port cannot tell while the node is being built.
};

aggregator& aggregator_of(const engine& node) noexcept {
  return node.extension_for<aggregator>(service::aggregates);
}

}  // namespace

std::unique_ptr<extension> make_aggregates(extension_port port) {
  return std::make_unique<aggregator>(port);
}

}  // namespace detail

result<> node::set_value(std::string name, double value) {
  return detail::aggregator_of(*engine()).change(
      [&](detail::aggregates::table& all) { return all.set(std::move(name), value); });
}

result<> node::clear_value(std::string_view name) {
  return detail::aggregator_of(*engine()).change(
      [&](detail::aggregates::table& all) { return all.clear(name); });
}

estimate node::aggregate(std::string_view name) const {
  return detail::aggregator_of(*engine()).read(name);
}

}  // namespace ringlet::gossip
