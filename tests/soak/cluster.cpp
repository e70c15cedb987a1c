#include "cluster.hpp"

#include <ringlet/error.hpp>
#include <ringlet/when_all.hpp>

#include <algorithm>
#include <functional>

namespace soak {
namespace {

namespace gossip = ringlet::gossip;

/// Comes before a slice of the pattern, and says which.
struct label {
  std::uint64_t serial;
  std::uint64_t start;
  std::uint64_t size;
};

std::string seal(const setting& given, std::string_view slice, std::uint64_t serial = 0) {
  const label head{serial, static_cast<std::uint64_t>(slice.data() - given.pattern.data()),
                   slice.size()};
  return std::string(reinterpret_cast<const char*>(&head), sizeof head).append(slice);
}

/// Returns the serial number.
std::uint64_t check_seal(const setting& given, std::string_view sealed) {
  label head{};
  sealed.copy(reinterpret_cast<char*>(&head), sizeof head);
  if (sealed.size() != sizeof head + head.size || head.start > given.pattern.size())
    fail("a gossip payload has a wrong length");
  std::string_view expected = std::string_view(given.pattern).substr(head.start, head.size);
  verify(sealed.substr(sizeof head), expected);
  return head.serial;
}

std::uint64_t digest(const std::string& owner, const std::string& key, const std::string& value) {
  return std::hash<std::string>()(owner + '/' + key + '=' + value);
}

}  // namespace

cluster::cluster(setting& given, gossip::node joined)
    : given_(given),
      node_(std::move(joined)),
      topic_(node_.subscribe("soak")),
      state_(node_.watch_state()),
      serial_(given.life << 32) {
  for (const auto& [owner, key, value] : state_.entries) mirror_[{owner, key}] = value.value_or("");
}

task<gossip::node> cluster::start_node(const setting& given) {
  const gossip::node_options options{
      .name = std::to_string(given.self),
      .bind = given.peers[given.self].gossip,
      .keys = {gossip::key::parse(read_file(given.folder + "/gossip-key")).value()},
      .timing = {.probe_interval = 200ms,
                 .probe_timeout = 100ms,
                 .gossip_interval = 40ms,
                 .gossip_to_the_dead = 6s,
                 .push_pull_interval = 6s}};
  gossip::node started = (co_await gossip::node::start(options)).value();
  if (given.self == steady) co_return started;
  const std::vector<std::string> seeds{given.peers[steady].gossip.to_string()};
  (co_await started.join(seeds, 24h)).value();
  co_return started;
}

task<> cluster::run(dice luck) {
  co_await ringlet::when_all(speak(luck.fork()), hear_broadcasts(luck.fork()),
                             follow_state(luck.fork()), hear_messages(luck.fork()),
                             count_failures());
}

task<> cluster::mark() {
  const std::string_view payload = std::string_view(given_.pattern).substr(0, 1);
  (co_await broadcast_next(payload)).value();
  node_.erase("large").value();  // Or the heap would depend on its size.
  node_.set("mark", seal(given_, payload, serial_)).value();
}

task<result<>> cluster::broadcast_next(std::string_view payload) {
  const result<> sent = co_await node_.broadcast("soak", seal(given_, payload, serial_ + 1));
  if (sent) ++serial_;
  co_return sent;
}

task<> cluster::speak(dice luck) {
  const auto slice = [&](unsigned bits) { return luck.slice(given_.pattern, luck.size(bits)); };
  given_.load.enrol();
  for (;;) {
    co_await given_.load.pass();
    (co_await persist(luck, tally::cut_gossip, [&] { return broadcast_next(slice(9)); })).value();

    const std::string key = std::to_string(luck.below(16));
    (luck.chance(0.3) ? node_.erase(key) : node_.set(key, seal(given_, slice(10)))).value();
    if (luck.chance(0.1)) node_.set("large", seal(given_, slice(18))).value();

    // It fails whenever the other is taken for dead, which a slow machine can cause at any time.
    const std::string other = std::to_string((given_.self + 1 + luck.below(2)) % peer_count);
    static_cast<void>(co_await harass(luck, tally::cut_gossip, [&] {
      return node_.send_reliable(other, seal(given_, slice(16)));
    }));
    co_await ringlet::sleep_for(luck.around(given_.pause));
  }
}

void cluster::note_broadcast(const gossip::topic_message& heard) {
  const std::uint64_t serial = check_seal(given_, heard.payload);
  const std::size_t sender = std::stoul(heard.sender);
  if (sender != given_.self) tally::broadcasts.add();

  const std::scoped_lock guard(mutex_);
  auto& lives = heard_.at(sender);
  progress& last = lives.try_emplace(serial >> 32, progress{serial - 1, losses_}).first->second;
  if (serial <= last.serial || (serial > last.serial + 1 && losses_ == last.losses))
    fail("broadcast " + std::to_string(serial) + " of peer " + heard.sender + " came after " +
         std::to_string(last.serial));
  last = {serial, losses_};
  if (lives.size() > 4) lives.erase(lives.begin());
}

task<> cluster::hear_broadcasts(dice luck) {
  for (;;) {
    const auto next = co_await persist(luck, tally::cut_gossip, [&] { return topic_.receive(); });
    if (next.error() != ringlet::errc::lagged) {
      note_broadcast(next.value());
      continue;
    }
    tally::lagged.add();
    const std::scoped_lock guard(mutex_);
    ++losses_;
  }
}

task<> cluster::follow_state(dice luck) {
  const auto receive = [&] { return state_.changes.receive(); };
  for (;;) {
    const gossip::state_entry change = (co_await persist(luck, tally::cut_gossip, receive)).value();
    if (change.owner != std::to_string(given_.self)) tally::changes.add();
    const std::scoped_lock guard(mutex_);
    mirror_.erase({change.owner, change.key});
    if (!change.value) continue;
    check_seal(given_, *change.value);
    mirror_[{change.owner, change.key}] = *change.value;
  }
}

task<> cluster::hear_messages(dice luck) {
  for (;;) {
    const auto next = co_await persist(luck, tally::cut_gossip, [&] { return node_.receive(); });
    check_seal(given_, next.value().payload);
    tally::messages.add();
  }
}

task<> cluster::count_failures() {
  gossip::subscription watch = node_.subscribe();
  for (;;) {
    const gossip::member_event event = (co_await watch.events.receive()).value();
    if (event.kind == gossip::change::failed) tally::failed_members.add();
  }
}

void cluster::read(readings& into) {
  into["members"] = std::ranges::count(node_.members(), false, &gossip::member::is_suspect);
  into["sent"] = serial_;
  std::uint64_t& state = into["state"];
  for (const auto& [owner, key, value] : node_.watch_state().entries)
    state += digest(owner, key, value.value_or(""));

  const std::scoped_lock guard(mutex_);
  std::uint64_t& mirrored = into["mirror"];
  for (const auto& [name, value] : mirror_) mirrored += digest(name.first, name.second, value);
  into["losses"] = losses_;
  for (std::size_t sender = 0; sender < peer_count; ++sender)
    into["heard " + std::to_string(sender)] =
        heard_[sender].empty() ? 0 : heard_[sender].rbegin()->second.serial;
}

}  // namespace soak
