// Hosts members on consecutive loopback ports, with the LAN profile. Its flags, its commands and
// its lines of JSON are a subset of those of tests/gossip/interop/memberlist_peer/, so that one
// harness drives both. As there, a failure and a departure are both `leave`, and `-tally=true`
// counts the broadcasts that arrive. Here it counts changed keys too, and `set`, `value` and
// `estimates` are its own.
#include <ringlet/gossip/node.hpp>
#include <ringlet/ringlet.hpp>

#include "common/arguments.hpp"
#include "common/posix.hpp"
#include "gossip_start.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

namespace gossip = ringlet::gossip;
using ringlet::task;

struct flags {
  std::string name = "ringlet";
  int port = 23000;
  int nodes = 1;
  std::string seed;
  int seconds = 60;
  int joins_from = 0;
  bool tally = false;
};

flags parse_flags(int argc, char** argv) {
  flags given;
  for (int i = 1; i < argc; i += 2) {
    const std::string flag = argv[i];
    if (flag == "-tally=true") {
      given.tally = true;
      --i;
      continue;
    }
    if (i + 1 == argc) throw std::invalid_argument(flag + " needs a value");
    const std::string_view value = argv[i + 1];
    if (flag == "-name")
      given.name = value;
    else if (flag == "-port")
      given.port = bench::parse_number(value, flag, 1, 65535);
    else if (flag == "-nodes")
      given.nodes = bench::parse_number(value, flag, 1, 65535);
    else if (flag == "-join")
      given.seed = value;
    else if (flag == "-seconds")
      given.seconds = bench::parse_number(value, flag, 1, 86'400);
    else if (flag == "-joins-from")
      given.joins_from = bench::parse_number(value, flag, 0, 65535);
    else
      throw std::invalid_argument("unknown flag " + flag);
  }
  if (given.port + given.nodes > 65536) throw std::invalid_argument("the ports pass 65535");
  if (!given.seed.empty() && !given.seed.starts_with("127.0.0.1:"))
    throw std::invalid_argument("-join must be 127.0.0.1:PORT");
  return given;
}

long unix_us() {
  return ringlet::clock::wall_time().time_since_epoch() / std::chrono::microseconds(1);
}

/// One `write` for each line, as in the Go peer. Lines of several threads do not mix.
void emit(std::string_view event, const std::string& observer, const std::string& fields) {
  const std::string line = fmt::format("{{\"event\":\"{}\",\"observer\":{:?},\"ms\":{},{}}}\n",
                                       event, observer, unix_us() / 1000, fields);
  if (write(STDOUT_FILENO, line.data(), line.size()) < 0) std::_Exit(1);
}

void emit_member(std::string_view event, const std::string& observer, const gossip::member& who) {
  emit(event, observer,
       fmt::format(R"("subject":{:?},"addr":"{}")", who.name, who.address.to_string()));
}

void emit_error(const std::string& observer, std::string_view what) {
  emit("error", observer, fmt::format("\"error\":{:?}", what));
}

task<> report_changes(std::string observer, gossip::subscription view, int joins_from) {
  int known = 0;
  for (const gossip::member& each : view.members)
    if (++known >= joins_from) emit_member("join", observer, each);
  for (;;) {
    const auto next = co_await view.events.receive();
    if (!next) {
      if (next.error() == ringlet::errc::lagged) emit_error(observer, next.error().message());
      co_return;
    }
    if (next->kind == gossip::change::joined) {
      if (++known >= joins_from) emit_member("join", observer, next->subject);
    } else if (next->kind == gossip::change::left || next->kind == gossip::change::failed) {
      --known;
      emit_member("leave", observer, next->subject);
    }
  }
}

std::atomic<long> arrivals{0};
std::atomic<long> last_arrival_us{0};

/// Counts what comes from other members than `observer`.
task<> tally(std::string observer, auto reader, auto sender) {
  for (;;) {
    const auto next = co_await reader.receive();
    if (next.error() == ringlet::errc::lagged) emit_error(observer, next.error().message());
    if (!next) co_return;
    if ((*next).*sender == observer) continue;
    last_arrival_us = unix_us();
    ++arrivals;
  }
}

task<> exit_after(int seconds) {
  co_await ringlet::sleep_for(std::chrono::seconds(seconds));
  std::_Exit(0);
}

class cluster {
 public:
  explicit cluster(flags given) : flags_(std::move(given)) {
    runtime_.spawn(exit_after(flags_.seconds)).detach();
    runtime_.block_on(start());
  }

  void obey(std::istream& commands) {
    for (std::string line; std::getline(commands, line);) {
      try {
        if (!line.empty()) execute(line);
      } catch (const std::exception& error) {
        emit_error(flags_.name, error.what());
      }
    }
  }

 private:
  task<> start() {
    const auto began = ringlet::clock::now();
    std::string seed = flags_.seed;
    for (const auto moment : bench::starting_moments(flags_.nodes)) {
      co_await ringlet::sleep_until(began + moment);
      const std::size_t index = nodes_.size();
      gossip::node_options options{
          .name = flags_.nodes == 1 ? flags_.name : fmt::format("{}-{}", flags_.name, index),
          .bind =
              ringlet::net::endpoint::loopback(static_cast<std::uint16_t>(flags_.port + index))};
      gossip::node& added =
          nodes_.emplace_back((co_await gossip::node::start(std::move(options))).value());
      const gossip::member self = added.self();
      ringlet::spawn(report_changes(self.name, added.subscribe(), flags_.joins_from)).detach();
      if (flags_.tally) {
        ringlet::spawn(tally(self.name, added.subscribe("bench"), &gossip::topic_message::sender))
            .detach();
        ringlet::spawn(tally(self.name, added.watch_state().changes, &gossip::state_entry::owner))
            .detach();
      }
      if (seed.empty())
        seed = self.address.to_string();
      else
        (co_await added.join(std::vector(1, seed))).value();
      emit_member("ready", self.name, self);
    }
  }

  /// Removes the first word from `line`.
  static std::string_view take_word(std::string_view& line) {
    const std::string_view word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(line.size(), word.size() + 1));
    return word;
  }

  gossip::node& pick(std::string_view index) {
    return nodes_[bench::parse_number(index, "the member", 0, flags_.nodes - 1)];
  }

  void execute(std::string_view line) {
    gossip::node& actor = pick(line.starts_with('@') ? take_word(line).substr(1) : "0");
    const std::string_view verb = take_word(line);
    if (verb == "stats")
      emit_stats();
    else if (verb == "estimates")
      emit_estimates();
    else
      act(actor, verb, std::string(line));
  }

  void act(gossip::node& actor, std::string_view verb, const std::string& text) {
    const long began = unix_us();
    if (verb == "broadcast")
      runtime_.block_on(actor.broadcast("bench", text)).value();
    else if (verb == "set")
      actor.set("bench", text).value();
    else if (verb == "value")
      actor.set_value("bench", std::stod(text)).value();
    else
      throw std::invalid_argument("unknown command");
    emit("ok", actor.self().name, fmt::format(R"("command":"{}","began_us":{})", verb, began));
  }

  void emit_stats() const {
    std::uint64_t datagrams = 0;
    std::uint64_t copies = 0;
    for (const gossip::node& each : nodes_) {
      const gossip::node_stats counted = each.stats();
      datagrams += counted.datagrams_sent;
      copies += counted.broadcast_copies;
    }
    emit("stats", flags_.name,
         fmt::format(R"("udp_packets":{},"broadcast_copies":{},"arrivals":{},"last_arrival_us":{})",
                     datagrams, copies, arrivals.load(), last_arrival_us.load()));
  }

  void emit_estimates() const {
    std::vector<double> sums;
    sums.reserve(nodes_.size());
    for (const gossip::node& each : nodes_) sums.push_back(each.aggregate("bench").sum);
    const auto [lowest, highest] = std::ranges::minmax(sums);
    emit("estimates", flags_.name, fmt::format(R"("lowest":{},"highest":{})", lowest, highest));
  }

  flags flags_;
  ringlet::runtime runtime_;
  std::deque<gossip::node> nodes_;
};

}  // namespace

int main(int argc, char** argv) try {
  bench::raise_descriptor_limit();
  cluster members(parse_flags(argc, argv));
  members.obey(std::cin);
  for (;;) pause();  // Until `-seconds` are over.
} catch (const std::exception& error) {
  emit_error("ringlet", error.what());
  return 1;
}
