// A simulated cluster. Tests that use it are tagged [once].
#pragma once

#include <ringlet/gossip/node.hpp>

#include "support/runtime.hpp"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gossip = ringlet::gossip;
namespace sim = ringlet::sim;

namespace test {

/// A host, and the node that runs on it.
struct seat {
  gossip::node* operator->() { return node ? &*node : throw std::logic_error("no node"); }
  const gossip::node* operator->() const { return const_cast<seat&>(*this).operator->(); }

  /// Its recorded events of one kind, about one member or about any.
  std::size_t count(gossip::change kind, std::string_view subject = {}) const;
  bool lists(std::string_view name) const;

  /// From the start until the node stops or its process ends.
  bool is_running() const noexcept { return is_recording; }

  sim::host host;
  gossip::node_options options;  ///< For its next start.
  std::optional<gossip::node> node{};
  std::vector<gossip::member_event> events{};  ///< Of all its lives.
  bool is_recording = false;
};

class cluster {
  std::deque<seat> seats_;  // Tasks borrow them, so they outlive the world.

 public:
  using adjustment = std::function<void(gossip::node_options&)>;

  /// Starts the members "n0", "n1" and so on, joins them by the first, and requires that they
  /// converge. Each is on a host of its name, at port 7946, with LAN timings and in plaintext,
  /// unless `adjust` changes that.
  cluster(std::uint64_t seed, std::size_t size, adjustment adjust = {});

  seat& operator[](std::size_t index) { return seats_.at(index); }
  std::size_t size() const noexcept { return seats_.size(); }
  auto begin() noexcept { return seats_.begin(); }
  auto end() noexcept { return seats_.end(); }

  /// The hosts from `first` up to, and without, `last`.
  std::vector<sim::host> hosts(std::size_t first, std::size_t last) const;

  /// Adds a host with the usual options, and starts nothing.
  seat& add_seat();

  /// Starts a node that is alone, in a new process.
  ringlet::result<> start(seat& where);
  ringlet::result<std::size_t> join(seat& who, std::vector<std::string> seeds,
                                    ringlet::delay patience = 30s);

  /// Starts it, as after a crash, and requires that it joins by `seed`.
  void restart(seat& where, const seat& seed);

  /// A node's awaitables must run on its host: `run(n, n->leave())`.
  template <class Work>
  auto run(const seat& where, Work work) {
    return world.block_on(where.host, std::move(work));
  }

  /// One fault at random: `victim` crashes, loses power, or gets a clock that is off by up to
  /// `drift`, or the network is cut somewhere, in one direction or both.
  void strike(seat& victim, ringlet::random_generator& random, double drift = 0.2);

  /// Empties its inbox, and requires that nothing was dropped.
  std::vector<gossip::message> take_messages(seat& of);

  /// Whether every running node lists just the running ones, as they see themselves.
  bool agrees() const;

  /// Runs the world until it `agrees`. False if `limit` passed first.
  [[nodiscard]] bool converges(ringlet::delay limit = 60s);

  /// The sum of every seat's `count`.
  std::size_t count(gossip::change kind, std::string_view subject = {}) const;

  sim::world world;

 private:
  adjustment adjust_;
};

}  // namespace test
