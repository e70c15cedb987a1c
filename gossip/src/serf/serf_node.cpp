#include <ringlet/broadcast.hpp>
#include <ringlet/gossip/serf.hpp>
#include <ringlet/mutex.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/timeout.hpp>

#include "serf/ledger.hpp"
#include "serf/messages.hpp"

#include <atomic>
#include <mutex>
#include <utility>

namespace ringlet::gossip {
namespace serf {
namespace {

/// Apart from the session, because the node holds on to it.
struct guarded_ledger {
  explicit guarded_ledger(std::string own_name) : known(std::move(own_name)) {}

  std::mutex lock;
  ledger known;
};

}  // namespace

struct session {
  session(node started, std::shared_ptr<guarded_ledger> its_book)
      : base(std::move(started)), book(std::move(its_book)) {}

  node base;
  std::shared_ptr<guarded_ledger> book;
  std::pair<broadcast_sender<user_event>, broadcast_receiver<user_event>> events =
      make_broadcast<user_event>(history::most_entries);
  mutex turn_to_receive;

  std::atomic<unsigned> joins_under_way = 0;
  std::atomic<std::uint64_t> join_states_merged = 0;
  std::atomic<std::uint64_t> invalid_messages = 0;
  bool has_met_a_peer = false;  ///< Only the listener uses it.
};

namespace {

constexpr delegate_versions versions{.lowest = 2, .highest = 5, .spoken = 4};

/// Serf's BroadcastTimeout.
constexpr std::chrono::seconds longest_farewell{5};

/// Only a peer that is not Serf, and so sent no state, makes a join wait this long.
constexpr std::chrono::seconds longest_merge{1};
constexpr std::size_t most_early_bytes = std::size_t{256} << 10;

/// What finds the queue full still spreads through other members, and by push/pull.
void pass_on(session& self, std::string payload) {
  static_cast<void>(self.base.queue_broadcast(std::move(payload)));
}

void deliver(session& self, user_event event) {
  static_cast<void>(self.events.first.send(std::move(event)));
}

void merge(session& self, state remote, bool is_join) {
  // Serf also joins to end a partition, and what happened during that is not old.
  const bool is_newcomer = !std::exchange(self.has_met_a_peer, true);
  const bool skip_events = is_join && (is_newcomer || self.joins_under_way > 0);
  for (user_event& missed : self.book->known.merge(std::move(remote), skip_events))
    deliver(self, std::move(missed));
  if (is_join) ++self.join_states_merged;
}

void handle(session& self, any_message heard, message raw) {
  const std::scoped_lock held(self.book->lock);
  ledger& known = self.book->known;
  bool is_news = false;
  if (const auto* as_intent = std::get_if<intent>(&heard)) {
    is_news = known.hear(*as_intent, clock::now());
  } else if (const auto* as_query = std::get_if<query>(&heard)) {
    is_news = known.hear(*as_query);
  } else if (auto* as_event = std::get_if<timed_event>(&heard)) {
    is_news = known.hear(*as_event);
    if (is_news) deliver(self, std::move(as_event->event));
  } else if (auto* as_state = std::get_if<state>(&heard)) {
    merge(self, std::move(*as_state), raw.kind == message_kind::join_state);
  } else {
    ++self.invalid_messages;
  }

  // The bytes go on as they came, with the fields that this node does not know.
  if (is_news) pass_on(self, std::move(raw.payload));
  if (const auto refutation = known.take_refutation()) pass_on(self, encode(*refutation));
}

/// Gossip of an old event can overtake the state that shows it to be old, so that state goes first.
task<> await_first_state(session& self, message event) {
  std::vector<message> early;
  early.push_back(std::move(event));
  std::size_t bytes = 0;
  const clock::time_point deadline = clock::now() + longest_merge;
  while (!self.has_met_a_peer && bytes < most_early_bytes) {
    result<message> next = co_await timeout(deadline, self.base.receive());
    if (!next) break;
    if (next->kind == message_kind::join_state) {
      any_message heard = decode(next->payload);
      handle(self, std::move(heard), std::move(*next));
    } else {
      bytes += early.emplace_back(std::move(*next)).payload.size();
    }
  }
  self.has_met_a_peer = true;
  for (message& each : early) {
    any_message heard = decode(each.payload);
    handle(self, std::move(heard), std::move(each));
  }
}

task<> listen(std::shared_ptr<session> self) {
  for (;;) {
    result<message> next = co_await self->base.receive();
    if (next.error() == errc::lagged) continue;  // A push/pull brings what was dropped.
    if (!next) break;

    any_message heard = decode(next->payload);
    if (auto* answer = std::get_if<relay>(&heard)) {
      static_cast<void>(
          co_await self->base.send(std::move(answer->to), std::move(answer->payload)));
    } else if (!self->has_met_a_peer && std::holds_alternative<timed_event>(heard)) {
      co_await await_first_state(*self, std::move(*next));
    } else {
      handle(*self, std::move(heard), std::move(*next));
    }
  }
  self->events.first.close();
}

std::string announce(session& self, bool leaves) {
  const std::scoped_lock held(self.book->lock);
  return encode(self.book->known.announce(leaves));
}

template <class Condition>
task<> wait_until(Condition holds, clock::duration step, clock::duration limit) {
  const clock::time_point deadline = clock::now() + limit;
  while (!holds() && clock::now() < deadline) co_await sleep_for(step);
}

task<result<std::size_t>> join(std::shared_ptr<session> self, std::vector<std::string> seeds,
                               delay patience) {
  ++self->joins_under_way;
  const auto end_join = [](session* joining) { --joining->joins_under_way; };
  const std::unique_ptr<session, decltype(end_join)> under_way(self.get(), end_join);

  const std::uint64_t merged_before = self->join_states_merged;
  const result<std::size_t> answers = co_await self->base.join(std::move(seeds), patience);
  if (!answers) co_return answers;

  // Until the seeds' clocks are known, the cluster would take this node's words for old ones.
  const auto has_clocks = [&] { return self->join_states_merged - merged_before >= *answers; };
  co_await wait_until(has_clocks, std::chrono::milliseconds(1), longest_merge);
  pass_on(*self, announce(*self, false));
  co_return answers;
}

task<> gossip_leave_intent(session& self) {
  const std::string farewell = announce(self, true);
  bool is_queued = false;
  const auto is_out = [&] {
    if (!is_queued) {
      const result<> queued = self.base.queue_broadcast(farewell);
      if (!queued && queued.error() != gossip_errc::queue_full) return true;
      is_queued = queued.has_value();
    }
    const node_stats now = self.base.stats();
    return now.live_members <= 1 || (is_queued && now.queued_broadcasts == 0);
  };
  co_await wait_until(is_out, std::chrono::milliseconds(20), longest_farewell);
}

task<> leave(std::shared_ptr<session> self) {
  const auto stop = [](node* leaving) { leaving->stop(); };
  const std::unique_ptr<node, decltype(stop)> even_if_cancelled(&self->base, stop);
  co_await gossip_leave_intent(*self);
  co_await self->base.leave();
}

task<result<user_event>> receive(std::shared_ptr<session> self) {
  const permit turn = co_await self->turn_to_receive.lock();
  result<user_event> next = co_await self->events.second.receive();
  if (next.error() == errc::channel_closed) co_return gossip_errc::stopped;
  co_return next;
}

}  // namespace
}  // namespace serf

task<result<serf_node>> serf_node::start(node_options options, serf_tags tags) {
  if (!options.meta.empty() || options.local_state || options.versions.highest != 0)
    co_return std::errc::invalid_argument;

  const auto book = std::make_shared<serf::guarded_ledger>(options.name);
  options.meta = serf::encode(tags);
  options.versions = serf::versions;
  options.local_state = [book](bool /*joining*/) {
    const std::scoped_lock held(book->lock);
    return serf::encode(book->known.snapshot(clock::now()));
  };
  result<node> started = co_await node::start(std::move(options));
  if (!started) co_return started.error();
  co_return serf_node(std::make_shared<serf::session>(std::move(*started), book));
}

serf_node::serf_node(std::shared_ptr<serf::session> started)
    : session_(std::move(started)), listener_(spawn(priority::high, serf::listen(session_))) {}

serf_node::serf_node(serf_node&& other) noexcept = default;

serf_node& serf_node::operator=(serf_node other) noexcept {
  std::swap(session_, other.session_);
  std::swap(listener_, other.listener_);
  return *this;
}

serf_node::~serf_node() {
  if (!session_) return;
  session_->base.stop();
  session_->events.first.close();
}

task<result<std::size_t>> serf_node::join(std::vector<std::string> seeds, delay patience) {
  return serf::join(session(), std::move(seeds), patience);
}

task<> serf_node::leave() { return serf::leave(session()); }

result<> serf_node::set_tags(const serf_tags& tags) { return base().set_meta(serf::encode(tags)); }

result<> serf_node::send_event(user_event event) {
  serf::session& self = *session();
  const std::scoped_lock held(self.book->lock);
  serf::timed_event stamped{self.book->known.event_clock(), std::move(event)};
  std::string encoded = serf::encode(stamped);
  if (encoded.size() > longest_event) return gossip_errc::message_too_long;

  const result<> queued = self.base.queue_broadcast(std::move(encoded));
  if (queued && self.book->known.hear(stamped)) serf::deliver(self, std::move(stamped.event));
  return queued;
}

task<result<user_event>> serf_node::receive() { return serf::receive(session()); }

std::uint64_t serf_node::invalid_messages() const noexcept { return session()->invalid_messages; }

node& serf_node::base() noexcept { return session()->base; }

const std::shared_ptr<serf::session>& serf_node::session() const noexcept {
  if (!session_) ringlet::detail::misuse("a serf_node was used after it was moved");
  return session_;
}

}  // namespace ringlet::gossip
