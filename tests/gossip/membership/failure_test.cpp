// How a simulated cluster takes crashes, partitions and loss.
#include "gossip/support/cluster.hpp"

using gossip::change;
using test::cluster;
using test::seat;

TEST_CASE("a member that crashed is reported, and joins again after a restart", "[once]") {
  sim::for_each_seed(10, [](std::uint64_t seed) {
    cluster nodes(seed, 5);
    nodes[2].host.crash();
    REQUIRE(nodes.converges());
    REQUIRE(nodes.count(change::failed, "n2") == 4);
    nodes.restart(nodes[2], nodes[0]);
    REQUIRE(nodes.converges());
    REQUIRE(nodes[1].count(change::joined, "n2") == 2);
  });
}
