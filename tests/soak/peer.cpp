// A process that soak.py starts and steers. It answers each line of its input with a line of
// readings, and shuts down at the input's end.
#include "peer.hpp"

#include <ringlet/io/chunk.hpp>
#include <ringlet/log.hpp>
#include <ringlet/named.hpp>
#include <ringlet/runtime.hpp>
#include <ringlet/when_all.hpp>

#include "cluster.hpp"
#include "heap.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <latch>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace soak {

void fail(const std::string& why) {
  std::cerr << "FAILED: " + why + '\n';
  std::_Exit(1);
}

void verify(std::string_view got, std::string_view& expected) {
  if (!expected.starts_with(got))
    fail("a wrong byte at " +
         std::to_string(std::ranges::mismatch(got, expected).in1 - got.begin()) + " of " +
         std::to_string(got.size()) + ", with " + std::to_string(expected.size()) + " to come");
  expected.remove_prefix(got.size());
  tally::bytes.add(got.size());
}

std::string read_file(const std::string& path) {
  std::ostringstream content;
  if (!(content << std::ifstream(path).rdbuf())) throw std::runtime_error("cannot read " + path);
  return std::move(content).str();
}

namespace {

constexpr rlim_t cramped_descriptors = 128;

ringlet::runtime_options options_for(role self, const std::string& mode) {
  ringlet::runtime_options options{.threads = self == steady ? 3U : 2U, .dump_signal = SIGQUIT};
  if (mode == "leader-followers") options.mode = ringlet::scheduling::leader_followers;
  if (self == mortal) options.rotation = ringlet::hand_over::after_handling;
  if (self == cramped) {
    options.ring_entries = 8;
    options.receive_buffers = 32;
  }
  return options;
}

void log_unless_provoked(std::string_view line) {
  if (line.find("Too many open files") == std::string_view::npos)
    std::cerr << std::string(line) + '\n';
}

task<> run_load(setting& given, task<> servers, cluster& gossip, dice luck) {
  try {
    co_await ringlet::when_all(std::move(servers), run_clients(given, luck.fork()),
                               ringlet::named("cluster", gossip.run(luck.fork())));
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

/// What a receive buffer of each size takes of the heap. It must first be called while there is
/// one thread.
const std::map<std::size_t, std::size_t>& buffer_costs() {
  const auto measure = [](std::uint32_t size) {
    const std::size_t before = heap_in_use();
    const auto buffer = ringlet::io::chunk::with_capacity(size);
    return std::pair<const std::size_t, std::size_t>(size, heap_in_use() - before);
  };
  static const std::map costs{measure(2 << 10), measure(64 << 10)};
  return costs;
}

/// The workers' caches of frames take many minutes to fill, which would look like a leak.
void empty_frame_caches(ringlet::runtime& runtime) {
  std::latch on_every_worker(runtime.threads());
  const auto empty_own = [&]() -> task<> {
    ringlet::detail::this_thread.frames.close();
    ringlet::detail::this_thread.frames.open();
    on_every_worker.arrive_and_wait();
    co_return;
  };
  std::vector<ringlet::join_handle<>> visits(runtime.threads());
  for (auto& visit : visits) visit = runtime.spawn(empty_own);
  for (auto& visit : visits) visit.get();
}

void print_readings(const setting& given, const ringlet::runtime& runtime, cluster& gossip) {
  const std::size_t heap = heap_in_use();
  readings all = counter::read_all();
  all["heap"] = heap;
  all["sanitized"] = SOAK_SANITIZED;
  all["epoll"] = runtime.driver().kind == ringlet::io_driver::epoll;
  all["busy"] = given.load.busy();
  all["tasks"] = runtime.dump_tasks().tasks.size();
  for (const auto& pool : runtime.metrics().buffer_pools) {
    all["buffers"] += pool.in_use;
    // A pool grows with the highest load so far, up to its limit.
    all["heap"] -= std::min(all["heap"], pool.made * buffer_costs().at(pool.buffer_size));
  }
  gossip.read(all);
  for (const auto& [name, value] : all) std::cout << name << '=' << value << '\t';
  std::cout << '\n' << std::flush;
}

/// On the main thread, so that it answers whatever the workers do.
void obey(setting& given, ringlet::runtime& runtime, cluster& gossip) {
  for (std::string command; std::cin >> command;) {
    if (command == "go") {
      given.load.open();
    } else if (command == "pause") {
      given.load.close();
    } else if (command == "mark") {
      runtime.block_on(gossip.mark());
    } else if (command == "trim") {
      empty_frame_caches(runtime);
    } else if (command == "describe") {
      describe_heap();
    } else if (command == "doubt" || command == "trust") {
      std::size_t peer = 0;
      std::cin >> peer;
      ++given.peers.at(peer).era;
    } else if (command != "read") {
      throw std::invalid_argument("there is no command " + command);
    }
    print_readings(given, runtime, gossip);
  }
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 6 + (4 * peer_count))
    throw std::invalid_argument("this program is for soak.py to start: run ./dev soak");
  auto next = arguments.begin();
  setting given;
  const std::string& mode = *next++;
  given.folder = *next++;
  given.pattern = read_file(given.folder + "/pattern");
  given.self = static_cast<role>(std::stoul(*next++));
  given.life = std::stoul(*next++);
  given.pause = std::chrono::microseconds(std::stoul(*next++));
  dice luck(std::stoull(*next++));
  for (addresses& peer : given.peers)
    for (net::endpoint* port : {&peer.echo, &peer.http, &peer.https, &peer.gossip})
      *port = net::endpoint::loopback(std::stoul(*next++));

  const rlimit few{cramped_descriptors, cramped_descriptors};
  if (given.self == cramped && setrlimit(RLIMIT_NOFILE, &few) != 0)
    throw std::runtime_error("cannot lower the limit on descriptors");

  buffer_costs();
  ringlet::set_log_sink(log_unless_provoked);
  ringlet::runtime runtime(options_for(given.self, mode));
  cluster gossip(given, runtime.block_on(cluster::start_node(given)));
  auto load = runtime.spawn(run_load(given, run_servers(given, luck.fork()), gossip, luck.fork()));
  try {
    obey(given, runtime, gossip);
  } catch (const std::exception& error) {
    fail(error.what());
  }
  runtime.block_on([&]() -> task<> { static_cast<void>(co_await load.stop()); });
}

}  // namespace
}  // namespace soak

int main(int argc, char** argv) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A stopped peer would not see its input end.
  setpgid(0, 0);                     // Ctrl-C is for soak.py alone.
  soak::count_heap();
  soak::run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  soak::fail(error.what());
}
