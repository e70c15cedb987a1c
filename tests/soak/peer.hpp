// What the parts of a soaked process share. Each is a server, a client of all three peers, and a
// member of their cluster.
#pragma once

#include <ringlet/event.hpp>
#include <ringlet/net/endpoint.hpp>
#include <ringlet/random.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/task.hpp>
#include <ringlet/timeout.hpp>

#include "tally.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace soak {

using namespace std::chrono_literals;
using ringlet::result;
using ringlet::task;
namespace net = ringlet::net;

enum role : std::uint8_t {
  steady,   ///< It has the lifelong connections.
  cramped,  ///< It is short of descriptors, buffers and ring entries.
  mortal,   ///< It is killed and restarted.
};
inline constexpr std::size_t peer_count = 3;

struct addresses {
  net::endpoint echo, http, https, gossip;

  /// Odd while the peer may be down.
  std::atomic<unsigned> era = 0;
};

/// Lets the load be paused for a check-point.
class gate {
 public:
  void open() { open_.set(); }
  void close() { open_.reset(); }

  /// Cancelling it unwinds the task at once.
  task<> pass() {
    --busy_;
    co_await open_.wait();
    ++busy_;
  }

  /// For each task that will pass.
  void enrol() { ++busy_; }
  unsigned busy() const { return busy_; }

 private:
  ringlet::event open_;
  std::atomic<unsigned> busy_ = 0;
};

struct setting {
  role self = steady;
  std::uint64_t life = 0;  ///< How often this peer has been restarted.
  std::chrono::microseconds pause{};
  std::string folder;

  /// Random bytes. Every payload is a slice of them, so that each byte can be checked.
  std::string pattern;

  std::array<addresses, peer_count> peers;
  gate load;
};

/// Prints the verdict, and ends the process.
[[noreturn]] void fail(const std::string& why);

/// Fails unless `got` is how `expected` begins, and takes that off.
void verify(std::string_view got, std::string_view& expected);

std::string read_file(const std::string& path);

/// The random choices of one task.
class dice : public ringlet::random_generator {
 public:
  explicit dice(std::uint64_t seed) noexcept : random_generator(seed) {}

  dice fork() { return dice((*this)()); }

  /// From 1 to 2^bits, with every magnitude as likely.
  std::size_t size(unsigned bits) { return 1 + below(std::uint64_t{1} << below(bits + 1)); }

  /// Of the order of an operation's own time, so that a deadline meets it at every stage.
  std::chrono::microseconds moment() { return std::chrono::microseconds(size(11) - 1); }

  std::chrono::microseconds around(std::chrono::microseconds mean) {
    return std::chrono::microseconds(below(2 * mean.count()));
  }

  std::string_view slice(std::string_view of, std::size_t length) {
    return of.substr(below(of.size() - length), length);
  }
};

inline bool was_cut(const auto& outcome) { return outcome.error() == std::errc::timed_out; }

/// Awaits `start()`, at times with a deadline. The others have none, so that no timer makes up for
/// a lost wake-up. Cancelling it cancels the operation.
template <class Start, class Outcome = ringlet::value_of<std::invoke_result_t<Start>>>
task<Outcome> harass(dice& luck, counter& cuts, Start start) {
  if (luck.chance(0.6)) co_return co_await start();
  Outcome outcome = co_await ringlet::timeout(luck.moment(), start());
  if (was_cut(outcome)) cuts.add();
  co_return outcome;
}

/// The same, again and again until it is not cut short.
template <class Start, class Outcome = ringlet::value_of<std::invoke_result_t<Start>>>
task<Outcome> persist(dice& luck, counter& cuts, Start start) {
  for (;;) {
    Outcome outcome = co_await harass(luck, cuts, start);
    if (!was_cut(outcome)) co_return outcome;
  }
}

// These run until they are cancelled. `run_servers` binds its ports before it returns.
task<> run_servers(const setting& given, dice luck);
task<> run_clients(setting& given, dice luck);

}  // namespace soak
