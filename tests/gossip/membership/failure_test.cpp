// How a simulated cluster takes crashes, partitions, loss and churn.
#include "gossip/support/cluster.hpp"
#include "wire/encode.hpp"

#include <ringlet/net/udp.hpp>
#include <ringlet/random.hpp>

#include <algorithm>

namespace {

namespace net = ringlet::net;
namespace wire = gossip::wire;
using gossip::change;
using test::cluster;
using test::seat;

/// Sends every node a message as if a member had gossiped it long ago.
void replay(cluster& nodes, const wire::datagram_message& old_news) {
  auto socket = net::udp_socket::bind(net::endpoint::any(0)).value();
  const std::string packet = wire::encode(old_news);
  for (const seat& each : nodes)
    if (each.is_running()) nodes.world.block_on(socket.send_to(packet, each.options.bind)).value();
}

/// The incarnation that a node starts with now.
std::uint32_t current_incarnation() {
  constexpr std::chrono::sys_days epoch = std::chrono::year(2020) / 1 / 1;
  return static_cast<std::uint32_t>((ringlet::clock::wall_time() - epoch) / 1s);
}

/// What the others have reported of each other, leaving out what `odd` saw and what was seen of it.
std::size_t failures_apart_from(cluster& nodes, const seat& odd) {
  const std::string& name = odd.options.name;
  return nodes.count(change::failed) - nodes.count(change::failed, name) -
         odd.count(change::failed);
}

task<> set_meta_on_each_join(seat& own, std::size_t& seen) {
  gossip::subscription changes = own->subscribe();
  while (const auto next = co_await changes.events.receive()) {
    if (next->kind != change::joined) continue;
    own->set_meta(std::to_string(own->members().size())).value();
    (co_await own->send_reliable(next->subject.name, "welcome")).value();
    ++seen;
  }
}

/// The first member, which is the seed, suffers only from the network.
void strike_at_random(cluster& nodes, ringlet::random_generator& random) {
  seat& one = nodes[1 + random.below(nodes.size() - 1)];
  if (!one.is_running()) {
    nodes.start(one).value();
    one.host.spawn(one->join({"n0"}, ringlet::delay::forever())).detach();
    return;
  }
  if (random.chance(0.5)) {
    nodes.strike(one, random);
    return;
  }
  const std::size_t cut = 1 + random.below(nodes.size() - 1);
  const std::vector<std::function<void()>> faults{
      [&] { one.host.spawn(one->leave()).detach(); },
      [&] { one.host.pause(); },
      [&] { one.host.resume(); },
      [&] { std::ignore = one->set_meta(std::to_string(random())); },
      [&] { nodes.world.reject(nodes.hosts(cut, nodes.size()), nodes.hosts(0, cut)); },
      [&] { nodes.world.heal(); },
  };
  faults[random.below(faults.size())]();
}

}  // namespace

TEST_CASE("a crashed process is known to all before any suspicion could end", "[once]") {
  sim::for_each_seed(20, [](std::uint64_t seed) {
    cluster nodes(seed, 3 + seed);
    nodes.world.run_for(seed * 130ms);
    nodes[2].host.crash();
    REQUIRE(nodes.converges(3s));
    REQUIRE(nodes.count(change::failed, "n2") == nodes.size() - 1);
    REQUIRE(nodes.count(change::failed) == nodes.size() - 1);

    nodes.restart(nodes[2], nodes[0]);
    REQUIRE(nodes.converges(5s));
    REQUIRE(nodes[1].count(change::joined, "n2") == 2);
  });
}

TEST_CASE("a silent host is suspected first, and fails only when that has run out", "[once]") {
  sim::for_each_seed(20, [](std::uint64_t seed) {
    cluster nodes(seed, 8);
    nodes[2].host.power_off();
    nodes.world.run_for(4500ms);
    REQUIRE(nodes.count(change::failed) == 0);
    REQUIRE(nodes[0]->members().at(2).is_suspect);
    REQUIRE(nodes.converges(6s));
    REQUIRE(nodes.count(change::failed) == 7);
  });
}

TEST_CASE("a firewall that rejects one member's packets to another kills neither", "[once]") {
  sim::for_each_seed(12, [](std::uint64_t seed) {
    cluster nodes(seed, 3 + (seed % 6));
    nodes.world.reject({nodes[0].host}, {nodes[1].host});
    nodes.world.run_for(2min);
    REQUIRE(nodes.count(change::failed) == 0);
  });
}

TEST_CASE("a firewall that rejects half the cluster kills nobody, even with loss", "[once]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    cluster nodes(seed, 16);
    nodes.world.set_links({.loss = 0.1});
    nodes.world.reject(nodes.hosts(8, 16), {nodes[0].host});
    nodes.world.run_for(5min);
    REQUIRE(nodes.count(change::failed) == 0);
  });
}

TEST_CASE("128 members at 10% loss have no false death", "[once]") {
  sim::for_each_seed(1, [](std::uint64_t seed) {
    cluster nodes(seed, 128);
    nodes.world.set_links({.loss = 0.1});
    nodes.world.run_for(2min);
    REQUIRE(nodes.count(change::failed) == 0);
  });
}

TEST_CASE("a partition of two minutes heals with nobody calling join", "[once]") {
  sim::for_each_seed(12, [](std::uint64_t seed) {
    cluster nodes(seed, 12);
    const std::size_t cut = 1 + (seed % 6);
    nodes.world.partition(nodes.hosts(0, cut), nodes.hosts(cut, 12));
    nodes.world.run_for(2min);
    REQUIRE(nodes[0].count(change::failed) > 0);
    REQUIRE(nodes[11]->members().size() == 12 - cut);

    nodes.world.heal();
    REQUIRE(nodes.converges(30s));
    nodes.world.run_for(30s);
    for (std::size_t i = cut; i < 12; ++i) REQUIRE(nodes[i].count(change::failed) == cut);
  });
}

TEST_CASE("a member that was cut off gets no other declared dead when it returns", "[once]") {
  sim::for_each_seed(40, [](std::uint64_t seed) {
    cluster nodes(seed, 6);
    nodes.world.partition(nodes.hosts(0, 1), nodes.hosts(1, 6));
    nodes.world.run_for(ringlet::random_generator(seed).below(70'000) * 1ms);
    nodes.world.heal();
    nodes.world.run_for(30s);
    REQUIRE(nodes.converges());
    REQUIRE(failures_apart_from(nodes, nodes[0]) == 0);
  });
}

TEST_CASE("a member that is starved or deaf gets no healthy one declared dead", "[once]") {
  const bool is_deaf = GENERATE(false, true);
  sim::for_each_seed(10, [&](std::uint64_t seed) {
    cluster nodes(seed, 8);
    ringlet::random_generator random(seed);
    if (is_deaf) nodes.world.drop(nodes.hosts(1, 8), {nodes[0].host});
    for (int i = 0; i < 20; ++i) {
      if (!is_deaf) nodes[0].host.pause();
      nodes.world.run_for(random.below(10'000) * 1ms);
      nodes[0].host.resume();
      nodes.world.run_for(random.below(2000) * 1us);
    }
    nodes.world.heal();
    REQUIRE(nodes.converges());
    REQUIRE(failures_apart_from(nodes, nodes[0]) == 0);
    if (!is_deaf) REQUIRE(nodes[0].count(change::failed) == 0);
  });
}

TEST_CASE("a crashed member returns under its name at a new address", "[once]") {
  sim::for_each_seed(20, [](std::uint64_t seed) {
    cluster nodes(seed, 5);
    seed % 2 == 0 ? nodes[2].host.crash() : nodes[2].host.power_off();
    nodes.world.run_for((seed % 5) * 3s);
    seat& moved = nodes.add_seat();
    moved.options.name = "n2";
    nodes.restart(moved, nodes[0]);
    REQUIRE(nodes.converges(10s));
    REQUIRE(nodes[4]->members().at(2).address == moved.options.bind);
  });
}

TEST_CASE("a live member's name is not taken over, and the conflict is reported", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    cluster nodes(seed, 4);
    nodes.world.run_for((seed % 2) * 5s);
    seat& claimant = nodes.add_seat();
    claimant.options.name = "n2";
    nodes.start(claimant).value();
    REQUIRE(nodes.join(claimant, {"n0"}).error() == gossip::gossip_errc::name_taken);
    REQUIRE(nodes[0].count(change::conflict, "n2") == 1);
    REQUIRE(nodes[0].events.back().subject.address == claimant.options.bind);

    nodes.run(claimant, claimant->leave());
    nodes.world.run_for(10s);
    REQUIRE(nodes.agrees());
    REQUIRE(nodes.count(change::failed) + nodes.count(change::left) == 0);
  });
}

TEST_CASE("old death notices after a mass restart kill nobody", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    cluster nodes(seed, 6);
    nodes.world.run_for(10s);
    const std::uint32_t old = current_incarnation() - 1;
    for (const seat& each : nodes) each.host.crash();
    nodes.start(nodes[0]).value();
    for (std::size_t i = 1; i < 6; ++i) nodes.restart(nodes[i], nodes[0]);
    for (const seat& each : nodes) {
      replay(nodes, wire::dead{{old, each.options.name, "gone"}});
      replay(nodes, wire::dead{{old, each.options.name, each.options.name}});
    }
    nodes.world.run_for(30s);
    REQUIRE(nodes.agrees());
    REQUIRE(nodes.count(change::failed) + nodes.count(change::left) == 0);
  });
}

TEST_CASE("a death notice that outranks a live member is refuted", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    cluster nodes(seed, 6);
    replay(nodes, wire::dead{{current_incarnation() + 1000, "n3", "gone"}});
    nodes.world.run_for(2s);
    REQUIRE(nodes.agrees());
  });
}

TEST_CASE("leaving and crashing are different events, and who left can join again", "[once]") {
  sim::for_each_seed(20, [](std::uint64_t seed) {
    cluster nodes(seed, 6);
    nodes.run(nodes[1], nodes[1]->leave());
    nodes[2].host.crash();
    REQUIRE(nodes.converges());
    REQUIRE(nodes.count(change::left, "n1") >= 4);
    REQUIRE(nodes.count(change::failed, "n2") == 4);
    REQUIRE(nodes.count(change::failed, "n1") + nodes.count(change::left, "n2") == 0);

    nodes.restart(nodes[1], nodes[0]);
    REQUIRE(nodes.converges(5s));
  });
}

TEST_CASE("a leave goes out before the port closes, however little is gossiped", "[once]") {
  sim::for_each_seed(40, [](std::uint64_t seed) {
    cluster nodes(seed, 5, [](auto& options) { options.timing.retransmit_multiplier = 1; });
    nodes[1]->set_meta("so that the next gossip has to wait its turn").value();
    nodes.world.run_for((seed % 4) * 1ns);
    nodes.run(nodes[1], nodes[1]->leave());
    nodes.world.run_for(1ms);
    REQUIRE(nodes.count(change::left, "n1") == 4);
  });
}

TEST_CASE("the API may be called while an event is handled", "[once]") {
  sim::for_each_seed(5, [](std::uint64_t seed) {
    std::size_t seen = 0;
    cluster nodes(seed, 2);
    nodes[0].host.spawn(set_meta_on_each_join(nodes[0], seen)).detach();
    for (int i = 0; i < 3; ++i) nodes.restart(nodes.add_seat(), nodes[1]);
    nodes.world.run_for(2s);
    REQUIRE(seen == 3);
    REQUIRE(nodes[4]->members().at(0).meta == "5");
    REQUIRE(nodes.take_messages(nodes[4]).size() == 1);
  });
}

TEST_CASE("a reader that falls behind is told, and probing goes on", "[once]") {
  cluster nodes(1, 4, [](auto& options) { options.event_capacity = 4; });
  gossip::subscription unread = nodes[0]->subscribe();
  REQUIRE(unread.members == nodes[0]->members());
  for (int i = 0; i < 10; ++i) {
    nodes[1]->set_meta(std::to_string(i)).value();
    REQUIRE(nodes.converges());
  }
  nodes[2].host.crash();
  REQUIRE(nodes.converges());
  REQUIRE(nodes[0].count(change::updated, "n1") == 10);
  REQUIRE(unread.events.try_receive().error() == ringlet::errc::lagged);
  REQUIRE(unread.events.missed() == 7);
}

TEST_CASE("an address that another cluster reuses keeps the clusters apart", "[once]") {
  const bool by_label = GENERATE(false, true);
  const auto mark = [&](gossip::node_options& options, char cluster_name) {
    const std::string secret(16, cluster_name);
    if (by_label) options.label = secret;
    if (!by_label) options.keys = {gossip::key::from_bytes(secret).value()};
  };
  sim::for_each_seed(5, [&](std::uint64_t seed) {
    cluster nodes(seed, 4, [&](auto& options) { mark(options, 'a'); });
    mark(nodes[3].options, 'b');
    nodes.start(nodes[3]).value();
    REQUIRE(nodes.join(nodes[3], {"n0"}).error() ==
            (by_label ? gossip::gossip_errc::no_answer : gossip::gossip_errc::wrong_key));
    nodes.world.run_for(2min);
    REQUIRE(nodes[3]->members().size() == 1);
    REQUIRE(nodes[3]->stats().invalid_inputs > 0);
    REQUIRE(nodes.count(change::failed, "n3") == 3);
    REQUIRE(nodes[0]->members().size() == 3);
  });
}

TEST_CASE("after thousands have come and gone, none returns and the state shrinks", "[once]") {
  constexpr std::size_t visitors = 2000;
  sim::for_each_seed(1, [](std::uint64_t seed) {
    cluster nodes(seed, 4, [](auto& options) {
      options.reconnect_for = 1h;
      options.timing.gossip_to_the_dead = 2s;
    });
    seat& guest = nodes[3];
    for (std::size_t i = 0; i < visitors; ++i) {
      if (i % 8 != 0) nodes.run(guest, guest->leave());
      guest.options.name = "guest" + std::to_string(i);
      nodes.restart(guest, nodes[i % 3]);
    }
    const gossip::member last = guest->self();
    nodes.run(guest, guest->leave());
    REQUIRE(nodes.converges());
    REQUIRE(nodes[0]->stats().departed_members == visitors + 1);

    replay(nodes, wire::alive{2, last.name, wire::address::of(last.address), {}, {1, 5, 2}});
    nodes.restart(nodes.add_seat(), nodes[0]);
    REQUIRE(nodes.converges());
    REQUIRE(nodes[4]->stats().departed_members < 100);

    nodes.world.run_for(1h + 5min);
    for (std::size_t i = 0; i < 3; ++i) {
      REQUIRE(nodes[i]->stats().departed_members == 0);
      std::vector<std::string> joined;
      for (const gossip::member_event& each : nodes[i].events)
        if (each.kind == change::joined) joined.push_back(each.subject.name);
      std::ranges::sort(joined);
      REQUIRE((std::ranges::adjacent_find(joined) == joined.end()));
    }
  });
}

TEST_CASE("any mixture of faults ends in agreement", "[once]") {
  sim::for_each_seed(30, [](std::uint64_t seed) {
    cluster nodes(seed, 8);
    ringlet::random_generator random(seed);
    nodes.world.set_links({.loss = 0.05,
                           .duplication = 0.05,
                           .reordering = 0.1,
                           .short_transfers = 0.2,
                           .resets = 0.01});
    for (int i = 0; i < 40; ++i) {
      strike_at_random(nodes, random);
      nodes.world.run_for(random.below(random.chance(0.5) ? 300 : 10'000) * 1ms);
    }
    nodes.world.heal();
    for (const seat& each : nodes) each.host.resume();
    nodes.world.run_for(15s);
    REQUIRE(nodes.converges(3min));
  });
}
