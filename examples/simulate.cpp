// Clients count on a server through loss and a partition. The first half is ordinary networked
// code; only `main` and `tell` know of the simulation.
#include <ringlet/net/buffered_reader.hpp>
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>
#include <ringlet/simulation.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace {

namespace net = ringlet::net;
namespace sim = ringlet::sim;
using namespace std::chrono_literals;
using ringlet::result;
using ringlet::task;

void tell(std::string_view who, std::string_view what) {
  static const auto start = ringlet::clock::now();
  const std::chrono::duration<double> since = ringlet::clock::now() - start;
  fmt::print("{:10.6f}  {:8} {}\n", since.count(), who, what);
}

/// Gives each request a ticket. A request that comes again gets the same one.
class ticket_office {
 public:
  task<> run() {
    auto listener = net::tcp_listener::bind(net::endpoint::any(7000)).value();
    co_await net::serve(std::move(listener), [this](auto peer) { return answer(std::move(peer)); });
  }

  std::size_t issued() const { return tickets_.size(); }

 private:
  task<> answer(net::tcp_stream peer) {
    net::buffered_reader lines(peer);
    const auto request = co_await lines.read_line();
    if (!request || !*request) co_return;
    const std::string reply = co_await ticket_for(std::string(**request));
    static_cast<void>(co_await peer.send(reply));
  }

  task<std::string> ticket_for(std::string request) {
    const ringlet::permit alone = co_await lock_.lock();
    const auto [entry, is_new] = tickets_.try_emplace(request, tickets_.size() + 1);
    if (!is_new) tell("server", fmt::format("has seen {} before", request));
    co_return fmt::format("{}\n", entry->second);
  }

  ringlet::mutex lock_;
  std::map<std::string, std::size_t> tickets_;
};

task<result<std::string>> ask(std::string request) {
  auto server = co_await net::tcp_stream::connect("server:7000");
  if (!server) co_return server.error();
  if (const result<> sent = co_await server->send_vectored(request, "\n"); !sent)
    co_return sent.error();
  net::buffered_reader lines(*server);
  const auto reply = co_await lines.read_line();
  if (!reply) co_return reply.error();
  if (!*reply) co_return ringlet::errc::unexpected_end;
  co_return std::string(**reply);
}

constexpr int requests_per_client = 5;

task<> client(std::string name) {
  ringlet::random_generator random;
  for (int number = 1; number <= requests_per_client;) {
    const std::string request = fmt::format("{}#{}", name, number);
    const result<std::string> ticket = co_await ringlet::timeout(700ms, ask(request));
    if (ticket) {
      tell(name, fmt::format("got ticket {} for {}", *ticket, request));
      ++number;
    } else {
      tell(name, fmt::format("will retry {}: {}", request, ticket.error().message()));
    }
    co_await ringlet::sleep_for(1ms * random.below(800));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Runs clients and a server through loss and a partition, in a simulation");
  std::uint64_t seed = 1;
  app.add_option("--seed", seed, "The same seed gives the same run")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  ticket_office office;
  sim::world world(seed);
  tell("network", "loses 10% of the packets, and takes 20 to 30 ms");
  world.set_links({.latency = 20ms, .jitter = 10ms, .loss = 0.1});
  const sim::host server = world.add_host("server");
  server.start([&office] { return office.run(); });

  std::vector<sim::host> hosts;
  std::vector<ringlet::join_handle<>> clients;
  for (const char* name : {"alice", "bob", "carol"}) {
    hosts.push_back(world.add_host(name));
    clients.push_back(hosts.back().spawn(client(name)));
  }

  world.run_for(1s);
  tell("network", "cuts alice and bob off");
  world.partition({hosts[0], hosts[1]}, {server});
  world.run_for(2s);
  tell("network", "heals");
  world.heal();
  for (ringlet::join_handle<>& each : clients) world.wait_for(std::move(each));

  tell("server", fmt::format("issued {} tickets; {} packets were lost", office.issued(),
                             world.traffic().packets_lost));
  return office.issued() == hosts.size() * requests_per_client ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "simulate: %s\n", error.what());
  return 1;
}
