// The application's side of replicated state, and its datagrams.
#include <ringlet/sleep.hpp>
#include <ringlet/task_group.hpp>
#include <ringlet/timeout.hpp>

#include "extensions/state/replicator.hpp"

namespace ringlet::gossip {
namespace detail::replication {

replicator::replicator(extension_port port)
    : port_(port),
      store_(port.options().name, port.self().life,
             std::bind_front(&replicator::tell_readers, this)) {}

result<> replicator::write(std::string_view key, std::optional<std::string_view> value) {
  const std::scoped_lock guard(mutex_);
  if (port_.has_stopped()) return gossip_errc::stopped;
  return store_.write(key, value).transform([this] {
    if (store_.head_of(port_.self().name).at == announced_) return;
    in_use_.set();
    own_changed_.set();
  });
}

std::optional<std::string> replicator::read(std::string_view owner, std::string_view key) {
  const std::scoped_lock guard(mutex_);
  return std::optional<std::string>(store_.find(owner, key));
}

state_subscription replicator::watch() {
  const std::scoped_lock guard(mutex_);
  return {store_.entries(),
          state_reader(std::make_shared<reader_queue<state_entry>>(readers_, ""))};
}

void replicator::tell_readers(std::string_view owner, std::string_view key,
                              std::optional<std::string_view> value) {
  if (readers_->is_empty()) return;
  state_entry news{std::string(owner), std::string(key), std::optional<std::string>(value)};
  readers_->deliver("", std::make_shared<state_entry>(std::move(news)),
                    owner.size() + change{0, key, value}.weight());
}

void replicator::on_stop() noexcept {
  // The lock lets readers have all of an update, and every write that has succeeded.
  const std::scoped_lock guard(mutex_);
  readers_->close();
}

void replicator::on_peer(const std::string& name, bool is_present) {
  const std::scoped_lock guard(mutex_);
  agenda_.note_peer_change(name);
  if (!is_present) store_.forget(name);
  if (is_present && !store_.is_empty()) hurry();
}

task<> replicator::run() {
  co_await in_use_.wait();
  co_await with_group([this](task_group& tasks) -> task<> {
    // Two of each, so that a peer that does not answer holds nothing up.
    for (int i = 0; i < 2; ++i) {
      tasks.spawn(keep_surveying());
      tasks.spawn(keep_following());
    }
    tasks.spawn(keep_comparing());
    co_await keep_announcing();
  });
}

task<> replicator::keep_announcing() {
  for (;;) {
    co_await own_changed_.wait();
    const std::optional<std::string> message = take_announcement();
    // A second copy is far cheaper than the connections that would repair the first one's losses.
    for (int copies = 0; message && copies < 2; ++copies) {
      port_.send_to_all(*message);
      co_await sleep_for(timing().gossip_interval / 2);
    }
  }
}

std::optional<std::string> replicator::take_announcement() {
  const std::scoped_lock guard(mutex_);
  own_changed_.reset();
  const std::optional<update> news = store_.update_for({port_.self().name, announced_});
  if (!news) return std::nullopt;
  announced_ = news->to.at;
  hurry();
  if (const std::size_t room = port_.longest_datagram(); news->payload_size() <= room)
    if (std::string message = encode(*news); message.size() <= room) return message;
  return encode(notice{news->to});
}

/// Whatever has just changed here may have been missed elsewhere.
void replicator::hurry() {
  hurried_rounds_ = 3;
  in_use_.set();
  stirred_.set();
}

task<> replicator::keep_comparing() {
  for (bool has_state = true;;) {
    if (has_state) {
      std::ignore =
          co_await timeout(timing().probe_interval - timing().gossip_interval, stirred_.wait());
    } else {
      co_await stirred_.wait();
    }
    // News that is still on its way would look like a loss.
    co_await sleep_for(timing().gossip_interval);
    const std::scoped_lock guard(mutex_);
    if (hurried_rounds_ > 0 && --hurried_rounds_ == 0) stirred_.reset();
    has_state = !store_.is_empty();
    if (const auto peer = port_.random_peer())
      port_.send(*peer, encode(summary{store_.hash(), true}));
  }
}

bool replicator::on_datagram(const sender_id& from, std::string_view payload) {
  const std::optional<state_message> message = decode(payload);
  if (!message) return false;
  const std::scoped_lock guard(mutex_);
  if (const auto* theirs = std::get_if<summary>(&*message)) {
    compare(from.name, *theirs);
    return true;
  }
  if (const auto* told = std::get_if<notice>(&*message); told && told->news.owner == from.name) {
    follow(told->news);
    return true;
  }
  const auto* news = std::get_if<update>(&*message);
  if (!news || news->to.owner != from.name) return false;
  const store::verdict outcome = absorb(*news);
  if (outcome == store::verdict::gap) follow(news->to);
  return outcome != store::verdict::refused;
}

void replicator::compare(std::string_view peer, const summary& theirs) {
  if (theirs.wants_reply && theirs.hash != store_.hash() && !store_.is_empty())
    port_.send(peer, encode(summary{store_.hash(), false}));
  if (!agenda_.may_have_news(theirs.hash, store_.hash())) return;
  agenda_.note_mismatch(peer, theirs.hash);
  in_use_.set();
  has_mismatch_.set();
}

/// Only a peer's state is taken, so that none outlives its owner here.
bool replicator::is_wanted(const head& offered) {
  const store::verdict worth = store_.judge(offered);
  if (worth == store::verdict::refused) port_.count_invalid();
  return worth == store::verdict::news && port_.is_peer(offered.owner);
}

void replicator::follow(const head& news) {
  if (!is_wanted(news)) return;
  agenda_.note_lead(news);
  has_leads_.set();
  hurry();
}

store::verdict replicator::absorb(const update& next) {
  if (!port_.is_peer(next.to.owner)) return store::verdict::old;
  const store::verdict outcome = store_.apply(next);
  if (outcome == store::verdict::news) hurry();
  return outcome;
}

}  // namespace detail::replication

namespace {

using detail::replication::replicator;

replicator& replicator_of(const detail::engine& node) noexcept {
  return node.extension_for<replicator>(detail::service::state);
}

}  // namespace

std::unique_ptr<detail::extension> detail::make_state(extension_port port) {
  return std::make_unique<replicator>(port);
}

template class reader<state_entry>;

// NOLINTNEXTLINE(performance-unnecessary-value-param): like the node's other setters.
result<> node::set(std::string key, std::string value) {
  return replicator_of(*engine()).write(key, value);
}

result<> node::erase(std::string_view key) {
  return replicator_of(*engine()).write(key, std::nullopt);
}

std::optional<std::string> node::get(std::string_view owner, std::string_view key) const {
  return replicator_of(*engine()).read(owner, key);
}

state_subscription node::watch_state() { return replicator_of(*engine()).watch(); }

}  // namespace ringlet::gossip
