// How fast the simulator runs: `simulation HOSTS` prints one line of JSON.
#include <ringlet/net/udp.hpp>
#include <ringlet/ringlet.hpp>
#include <ringlet/simulation.hpp>

#include "common/workload.hpp"

#include <array>
#include <chrono>
#include <vector>

namespace {

namespace net = ringlet::net;
namespace sim = ringlet::sim;
using namespace std::chrono_literals;

/// Passes each datagram on to a host that chance picks, so no two take the same way.
ringlet::task<> relay(const std::vector<net::endpoint>& all) {
  auto port = net::udp_socket::bind(net::endpoint::any(all[0].port())).value();
  ringlet::random_generator random;
  co_await ringlet::sleep_for(1h);
  for (std::array<char, 64> payload{};;) {
    (co_await port.send_to(payload, all[random.below(all.size())])).value();
    (co_await port.receive(payload)).value();
  }
}

double seconds_for(auto run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const long count = bench::parse_number(argc == 2 ? argv[1] : "", "HOSTS", 1, 1'000'000);
  const long bytes_before = bench::resident_bytes();
  std::vector<net::endpoint> all;
  sim::world world(1);
  const double idle = seconds_for([&] {
    for (long i = 0; i < count; ++i) {
      const sim::host added = world.add_host(fmt::format("host{}", i));
      all.push_back(net::endpoint::parse(added.address(), 7).value());
      added.start([&all] { return relay(all); });
    }
    world.run_for(1h);
  });
  const double busy = seconds_for([&] {
    while (world.traffic().datagrams_delivered < 2'000'000) world.run_for(1ms);
  });
  fmt::print("{{\"idle_hour_ms\":{},\"ns_per_datagram\":{},\"kib_per_host\":{}}}\n", idle * 1e3,
             busy * 1e9 / static_cast<double>(world.traffic().datagrams_delivered),
             static_cast<double>(bench::resident_bytes() - bytes_before) / 1024 /
                 static_cast<double>(count));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
