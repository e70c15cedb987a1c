// Epidemic broadcast, as its users see it.
#include "extensions/topics/tree.hpp"
#include "gossip/support/cluster.hpp"

#include <algorithm>
#include <map>

namespace {

namespace topics = gossip::detail::topics;
using gossip::gossip_errc;
using test::cluster;
using test::seat;

constexpr std::size_t mebibyte = gossip::longest_broadcast;

/// What one life of a member has read. Payloads are "stream number padding".
struct journal {
  std::size_t count(const std::string& stream) const {
    return numbers.contains(stream) ? numbers.at(stream).size() : 0;
  }

  std::map<std::string, std::vector<int>> numbers;
  std::size_t total = 0, bytes = 0, lags = 0, missed = 0;
  bool is_in_order = true;
};

task<> keep_journal(gossip::topic_reader reader, journal& into) {
  for (;;) {
    const auto next = co_await reader.receive();
    into.missed = reader.missed();
    if (next.error() == gossip_errc::stopped) co_return;
    into.lags += next ? 0 : 1;
    if (!next) continue;
    const std::size_t space = next->payload.find(' ');
    std::vector<int>& seen = into.numbers[next->payload.substr(0, space)];
    const int number = std::stoi(next->payload.substr(space, 12));
    if (!seen.empty() && (number <= seen.back() || (into.lags == 0 && number != seen.back() + 1)))
      into.is_in_order = false;
    seen.push_back(number);
    ++into.total;
    into.bytes += next->payload.size();
  }
}

task<> send_series(gossip::node* from, std::string stream, int first, int count, std::size_t size) {
  for (int number = first; number < first + count; ++number) {
    std::string payload = stream + ' ' + std::to_string(number) + ' ';
    payload.resize(std::max(size, payload.size()), '.');
    (co_await from->broadcast("news", std::move(payload))).value();
  }
}

/// A cluster in which everybody reads.
class audience {
  std::deque<journal> journals_;  // Tasks borrow them, so they outlive the world.
  std::map<std::string, std::size_t> lives_;

 public:
  audience(std::uint64_t seed, std::size_t size) : nodes(seed, size) {
    for (seat& each : nodes) listen(each);
  }

  void listen(seat& at) {
    lives_[at.options.name] = journals_.size();
    at.host.spawn(keep_journal(at->subscribe("news"), journals_.emplace_back())).detach();
  }

  void start_and_join(seat& at, seat& seed) {
    nodes.start(at).value();
    listen(at);
    nodes.join(at, {seed->self().address.to_string()}).value();
  }

  const journal& of(const seat& at) const { return journals_[lives_.at(at.options.name)]; }
  std::string stream(const seat& at) const { return std::to_string(lives_.at(at.options.name)); }

  task<> series(seat& from, int count, std::size_t size = 0) {
    const int first = std::exchange(sent[stream(from)], sent[stream(from)] + count);
    return send_series(from.operator->(), stream(from), first, count, size);
  }

  void send(seat& from, int count = 1, std::size_t size = 0) {
    nodes.run(from, series(from, count, size));
  }

  /// Whether every running member comes to have read just so many, in order and with no loss.
  bool all_read(std::size_t total, ringlet::delay limit = 10s) {
    const auto has_all = [&](const seat& each) {
      const journal& read = of(each);
      return !each.is_running() || (read.total == total && read.is_in_order && read.lags == 0);
    };
    return nodes.world.run_until([&] { return std::ranges::all_of(nodes, has_all); }, limit, 5ms);
  }

  std::uint64_t copies() {
    std::uint64_t sum = 0;
    for (seat& each : nodes) sum += each->stats().broadcast_copies;
    return sum;
  }

  std::map<std::string, int> sent;
  cluster nodes;
};

/// Breaks things at random for a while, and remembers who must get what.
class storm {
 public:
  storm(std::uint64_t seed, std::size_t size) : all_(seed, size), random_(seed) {}

  void blow() {
    nodes().world.set_links({.loss = 0.1,
                             .duplication = 0.05,
                             .reordering = 0.1,
                             .short_transfers = 0.2,
                             .resets = 0.002});
    for (int step = 0; step < 40; ++step) {
      // The first member never fails, so that others can join by it.
      strike(nodes()[1 + random_.below(nodes().size() - 1)]);
      for (int i = 0; i < 3; ++i) {
        seat& sender = nodes()[random_.below(nodes().size())];
        if (sender.is_running() && &sender != paused_)
          all_.send(sender, 1 + static_cast<int>(random_.below(4)), random_.below(3000));
      }
      nodes().world.run_for(random_.below(1000) * 1ms);
    }
    resume();
    nodes().world.heal();
    nodes().world.set_links({});
  }

  void check() {
    const auto is_complete = [&](const seat& reader) {
      return !reader.is_running() || std::ranges::all_of(nodes(), [&](const seat& sender) {
        return !sender.is_running() || has_all(reader, all_.stream(sender));
      });
    };
    std::ignore = nodes().world.run_until([&] { return std::ranges::all_of(nodes(), is_complete); },
                                          60s, 200ms);
    for (const seat& each : nodes()) {
      CAPTURE(each.options.name);
      REQUIRE(all_.of(each).is_in_order);
      REQUIRE(all_.of(each).lags == 0);
      REQUIRE(is_complete(each));
    }
  }

 private:
  cluster& nodes() { return all_.nodes; }

  bool has_all(const seat& reader, const std::string& stream) {
    const int owed = all_.sent[stream] - sent_before_[all_.stream(reader)][stream];
    const journal& read = all_.of(reader);
    return owed == 0 || (std::cmp_greater_equal(read.count(stream), owed) &&
                         read.numbers.at(stream).back() == all_.sent[stream] - 1);
  }

  void resume() {
    if (paused_) std::exchange(paused_, nullptr)->host.resume();
  }

  void enter(seat& at) {
    nodes().world.heal();
    all_.start_and_join(at, nodes()[0]);
    sent_before_[all_.stream(at)] = all_.sent;
  }

  void strike(seat& victim) {
    if (&victim == paused_ || random_.chance(0.2)) resume();
    if (!victim.is_running()) {
      enter(victim);
      return;
    }
    if (random_.chance(0.25)) {
      nodes().strike(victim, random_, 0.025);
      return;
    }
    switch (random_.below(15)) {
      case 0:
        enter(victim);
        break;
      case 1:
        enter(nodes().add_seat());
        break;
      case 2:
        leave(victim);
        break;
      case 3:
        resume();
        paused_ = &victim;
        victim.host.pause();
        break;
      case 4:
        nodes().world.reset_connections(victim.host, nodes()[0].host);
        break;
      default:
        if (random_.chance(0.5)) nodes().world.heal();
    }
  }

  void leave(seat& leaver) {
    leaver.host.spawn(leaver->leave()).detach();
    nodes().world.heal();
    resume();
    REQUIRE(nodes().world.run_until([&] { return !leaver.is_running(); }, 60s));
  }

  audience all_;
  ringlet::random_generator random_;
  seat* paused_ = nullptr;
  std::map<std::string, std::map<std::string, int>> sent_before_;  ///< By reader and stream.
};

}  // namespace

TEST_CASE("many broadcasts of equal length reach each of four members once", "[once][topics]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    audience all(seed, 4);
    for (seat& each : all.nodes) each.host.spawn(all.series(each, 250, 64)).detach();
    REQUIRE(all.all_read(1000));
    all.nodes.world.run_for(5s);
    REQUIRE(all.all_read(1000));
  });
}

TEST_CASE("a broadcast waits for no timer, and costs each member about one copy",
          "[once][topics]") {
  sim::for_each_seed(3, [](std::uint64_t seed) {
    audience all(seed, 32);
    all.send(all.nodes[7]);
    REQUIRE(all.all_read(1, 20ms));
    all.nodes.world.run_for(1s);
    const std::uint64_t flood = all.copies();
    for (seat& each : all.nodes) each.host.spawn(all.series(each, 5)).detach();
    REQUIRE(all.all_read(1 + (32 * 5), 20ms));
    REQUIRE(all.copies() - flood <= 32UL * 5 * 32);
  });
}

TEST_CASE("first broadcasts from everybody at once leave the tree whole", "[once][topics]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    audience all(seed, 32);
    for (seat& each : all.nodes) each.host.spawn(all.series(each, 1)).detach();
    REQUIRE(all.all_read(32, 50ms));
    all.nodes.world.run_for(1s);
    all.send(all.nodes[9]);
    REQUIRE(all.all_read(33, 50ms));
  });
}

TEST_CASE("a broadcast's topic and size are checked at the call", "[once][topics]") {
  audience all(1, 3);
  seat& one = all.nodes[0];
  const auto refusal = [&](std::size_t topic, std::size_t payload) {
    return all.nodes.run(one, one->broadcast(std::string(topic, 't'), std::string(payload, 'p')))
        .error();
  };
  CHECK(refusal(1, mebibyte + 1) == gossip_errc::message_too_long);
  CHECK(refusal(0, 1) == gossip_errc::bad_topic);
  CHECK(refusal(256, 1) == gossip_errc::bad_topic);
  CHECK(all.nodes.run(one, one->subscribe("").receive()).error() == gossip_errc::bad_topic);

  gossip::topic_reader longest = all.nodes[1]->subscribe(std::string(255, 't'));
  CHECK(!refusal(255, mebibyte));
  CHECK(!refusal(255, 0));
  const gossip::topic_message got = all.nodes.run(all.nodes[1], longest.receive()).value();
  CHECK(got.sender == "n0");
  CHECK((got.payload == std::string(mebibyte, 'p')));
  all.nodes.world.run_for(1s);
  CHECK(all.all_read(0));

  all.nodes[1]->stop();
  CHECK(all.nodes.run(all.nodes[1], longest.receive()).value().payload.empty());
  CHECK(all.nodes.run(all.nodes[1], longest.receive()).error() == gossip_errc::stopped);
  one->stop();
  CHECK(refusal(1, 1) == gossip_errc::stopped);
}

TEST_CASE("members that join or restart get new broadcasts, and no old ones", "[once][topics]") {
  sim::for_each_seed(6, [](std::uint64_t seed) {
    audience all(seed, 6);
    all.send(all.nodes[0], 3);
    all.nodes.world.run_for(seed % 2 == 0 ? 1s : 70s);
    seat& late = all.nodes.add_seat();
    seat& reborn = all.nodes[3];
    all.start_and_join(reborn, all.nodes[0]);
    all.start_and_join(late, all.nodes[0]);
    all.send(all.nodes[0]);
    all.nodes.world.run_for(10s);
    for (const seat* each : {&late, &reborn}) {
      REQUIRE(all.of(*each).numbers.at(all.stream(all.nodes[0])) == std::vector{3});
      REQUIRE(all.of(*each).lags == 0);
    }
  });
}

TEST_CASE("leaving hands over what was broadcast", "[once][topics]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    audience all(seed, 5);
    all.nodes.world.set_links({.loss = 0.2});
    all.send(all.nodes[2], 50, 2000);
    all.nodes.run(all.nodes[2], all.nodes[2]->leave());
    REQUIRE(all.all_read(50, 60s));
  });
}

TEST_CASE("a partition is repaired if it is short, and reported if not", "[once][topics]") {
  audience all(1, 6);
  all.send(all.nodes[0]);
  REQUIRE(all.all_read(1));
  const auto send_during = [&](ringlet::delay length) {
    all.nodes.world.partition(all.nodes.hosts(0, 3), all.nodes.hosts(3, 6));
    all.send(all.nodes[0], 4);
    all.nodes.world.run_for(length);
    all.nodes.world.heal();
  };
  send_during(30s);
  REQUIRE(all.all_read(5, 30s));
  send_during(120s);
  all.nodes.world.run_for(60s);
  const journal& far = all.of(all.nodes[5]);
  CHECK(far.lags == 1);
  CHECK(far.missed == 4);
  all.send(all.nodes[0]);
  all.nodes.world.run_for(1s);
  CHECK(far.total == 6);
}

TEST_CASE("a sender waits for a stuck member, but not for ever", "[once][topics]") {
  audience all(1, 3);
  const journal& well = all.of(all.nodes[1]);
  const journal& stuck = all.of(all.nodes[2]);
  gossip::topic_reader idle = all.nodes[1]->subscribe("news");
  all.nodes[2].host.pause();
  all.nodes[0].host.spawn(all.series(all.nodes[0], 70, mebibyte)).detach();
  all.nodes.world.run_for(2s);
  CHECK(well.total == 2);
  REQUIRE(all.nodes.world.run_until([&] { return well.total == 70; }, 20s));
  CHECK(well.lags == 0);

  all.nodes[2].host.resume();
  REQUIRE(all.nodes.world.run_until([&] { return stuck.total + stuck.missed == 70; }, 40s));
  CHECK(stuck.lags == 1);
  CHECK(stuck.is_in_order);

  // A reader that takes nothing holds nobody up, and keeps the newest.
  CHECK(all.nodes.run(all.nodes[1], idle.receive()).error() == ringlet::errc::lagged);
  CHECK(idle.missed() == 7);
  CHECK(all.nodes.run(all.nodes[1], idle.receive()).value().payload.starts_with("0 7 "));
}

TEST_CASE("a firewall between two members costs no broadcast", "[once][topics]") {
  audience all(1, 3);
  all.nodes.world.reject(all.nodes.hosts(0, 1), all.nodes.hosts(1, 2));
  all.nodes.world.reject(all.nodes.hosts(1, 2), all.nodes.hosts(0, 1));
  for (seat& each : all.nodes) all.send(each, 3, mebibyte);
  REQUIRE(all.all_read(9));
}

TEST_CASE("a sender or a reader that never has to wait can be cancelled", "[once][topics]") {
  constexpr int most = 10'000;
  cluster nodes(1, 1);
  seat& alone = nodes[0];
  gossip::topic_reader reader = alone->subscribe("news");
  CHECK(reader.try_receive().error() == ringlet::errc::channel_empty);
  const auto cut_short = [&](task<> work) {
    nodes.run(alone, ringlet::when_any(std::move(work), ringlet::yield()));
  };
  cut_short(send_series(alone.operator->(), "0", 0, most, 0));
  int sent = 0;
  while (reader.try_receive()) ++sent;
  CHECK(sent < most);

  nodes.run(alone, send_series(alone.operator->(), "0", 0, most, 0));
  int taken = 0;
  const auto take_all = [&]() -> task<> {
    for (; taken < most; ++taken) (co_await reader.receive()).value();
  };
  cut_short(take_all());
  REQUIRE(taken < most);
  alone.node.reset();
  CHECK(reader.try_receive().value().payload == "0 " + std::to_string(taken) + ' ');
}

TEST_CASE("a link that keeps breaking at once is opened ever more rarely", "[once][topics]") {
  audience all(1, 2);
  sim::world& world = all.nodes.world;
  all.send(all.nodes[0]);
  REQUIRE(all.all_read(1));
  const std::uint64_t before = world.traffic().connections;
  for (int i = 0; i < 200; ++i) {
    world.run_for(20ms);
    world.reset_connections(all.nodes[0].host, all.nodes[1].host);
  }
  CHECK(world.traffic().connections - before < 30);
  all.send(all.nodes[0]);
  CHECK(all.all_read(2));
}

TEST_CASE("a sender that gets no link waits no longer than for a stuck one", "[once][topics]") {
  const gossip::profile timing;
  const topics::tree::time_point start(1h);
  topics::tree::time_point now = start;
  topics::tree subject({"me", 1}, timing, now);
  subject.set_alone(false);
  while (subject.has_room()) subject.publish("news", std::string(mebibyte, '.'), now);
  while (!subject.has_room()) {
    now = subject.next_tick();
    subject.tick(now, [](std::string_view /*name*/) { return true; });
  }
  CHECK(now - start >= timing.stream_timeout);
  CHECK(now - start < timing.stream_timeout + 1s);
  CHECK(subject.is_cut_off());
  CHECK(!subject.is_flushed());

  // A link that opens after all is offered what was sent, and paces the sender again.
  const topics::tree::link_id link = subject.open(false, now);
  REQUIRE(subject.receive(link, {}, now));
  CHECK(!subject.has_room());
  const topics::frame first = subject.take_output(link, now);
  CHECK(first.sections.at(0).start == 0);
  CHECK(!first.sections.at(0).messages.empty());
}

TEST_CASE("thousands of departed senders are forgotten", "[once][topics]") {
  const gossip::profile timing;
  topics::tree::time_point now(1h);
  topics::tree subject({"me", 1}, timing, now);
  const topics::tree::link_id link = subject.open(true, now);
  const auto hear = [&](std::string_view name, std::uint64_t life) {
    const topics::section one{{{name, life}, 0, 1, 1, {}}, 0, {{{}, "news", "hello"}}};
    return subject.receive(link, {0, {one}}, now);
  };
  CHECK(hear("stays", 1));
  CHECK(hear("stays", 2));
  std::uint64_t lives = 0;
  while (hear("goes", lives)) ++lives;
  CHECK(lives + 3 == topics::most_senders);

  const auto is_peer = [](std::string_view name) { return name == "stays"; };
  subject.tick(now + 61s, is_peer);
  CHECK(subject.held() == 0);
  subject.tick(now + 21min, is_peer);
  CHECK(subject.sender_count() == 1);
}

TEST_CASE("broadcasts survive every fault at once", "[once][topics]") {
  sim::for_each_seed(8, [](std::uint64_t seed) {
    storm weather(seed, 3 + (seed * 5 % 14));
    weather.blow();
    weather.check();
  });
}

TEST_CASE("several tasks broadcast and read at once on loopback", "[topics]") {
  constexpr int each_sends = 100;
  std::vector<journal> journals(3);
  test::run([&]() -> task<> {
    std::vector<gossip::node> nodes;
    std::vector<task<>> work;
    nodes.reserve(journals.size());
    const auto read_all = [](gossip::topic_reader reader, journal& into) -> task<> {
      for (; into.total < 6UL * each_sends; ++into.total) {
        const std::string payload = (co_await reader.receive()).value().payload;
        std::vector<int>& seen = into.numbers[payload.substr(0, 3)];
        into.is_in_order &= std::cmp_equal(std::stoi(payload.substr(3, 6)), seen.size());
        seen.push_back(0);
      }
    };
    for (journal& each : journals) {
      const gossip::node_options options{.name = "n" + std::to_string(nodes.size()),
                                         .bind = ringlet::net::endpoint::loopback(0)};
      gossip::node& added = nodes.emplace_back((co_await gossip::node::start(options)).value());
      const std::vector<std::string> seeds{nodes[0].self().address.to_string()};
      if (nodes.size() > 1) (co_await added.join(seeds)).value();
      work.push_back(read_all(added.subscribe("news"), each));
      work.push_back(send_series(&added, options.name + 'a', 0, each_sends, 10));
      work.push_back(send_series(&added, options.name + 'b', 0, each_sends, 25'000));
    }
    co_await ringlet::when_all(std::move(work));
  });
  for (const journal& each : journals) {
    CHECK(each.is_in_order);
    CHECK(each.numbers.size() == 6);
  }
}
