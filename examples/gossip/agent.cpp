// A member of a memberlist or Serf cluster. It prints what happens there, and takes commands on
// standard input, until `leave`, SIGTERM or SIGINT.
#include <ringlet/ringlet.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "flags.hpp"
#include "membership.hpp"
#include "output.hpp"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <exception>
#include <string>

namespace {

using examples::gossip_flags;
using examples::membership;
using examples::output;
using ringlet::task;

task<> take_part(membership& cluster, const gossip_flags& flags, output& out) {
  co_await cluster.join(flags);
  co_await out.member("ready", cluster.node().self());
  co_await examples::obey_commands(cluster, out);
}

task<> live(membership& cluster, const gossip_flags& flags, output& out,
            ringlet::signal_set& stop) {
  // A signal wins the race, and cancels the join or the command that is under way.
  co_await ringlet::when_any(take_part(cluster, flags, out), stop.next());

  // Leaving takes a few rounds of gossip. A second signal cuts it short.
  co_await ringlet::when_any(cluster.leave(), stop.next());

  // The last lines get this long, in case nobody reads them.
  co_await ringlet::sleep_for(std::chrono::seconds(2));
}

task<> run_member(const gossip_flags& flags, output& out, ringlet::signal_set& stop) {
  // From here on, the node probes and gossips in the background.
  membership cluster = co_await membership::start(flags);

  // Subscribing before the join misses no member. The printers end when the node has stopped.
  ringlet::gossip::node& node = cluster.node();
  auto printers = ringlet::when_all(
      examples::print_member_events(node.subscribe(), out), examples::print_messages(cluster, out),
      examples::print_broadcasts(node.subscribe(examples::message_topic), flags.node.name, out));
  co_await ringlet::when_any(std::move(printers), live(cluster, flags, out, stop));
}

// A program that reads the JSON learns of a fatal error there too.
task<> run(const gossip_flags& flags, ringlet::signal_set& stop) {
  output out(flags);
  std::exception_ptr failure;
  std::string what;
  try {
    co_await run_member(flags, out, stop);
    co_return;
  } catch (const std::exception& error) {
    failure = std::current_exception();
    what = error.what();
  }
  if (flags.json) co_await out.error(what);
  std::rethrow_exception(failure);
}

}  // namespace

int main(int argc, char** argv) try {
  examples::prepare_console();
  const gossip_flags flags =
      examples::parse_gossip_flags("A member of a memberlist or Serf cluster.", argc, argv);
  ringlet::signal_set stop{SIGINT, SIGTERM};
  ringlet::runtime(flags.runtime).block_on(run(flags, stop));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gossip-agent: %s\n", error.what());
  return 1;
}
