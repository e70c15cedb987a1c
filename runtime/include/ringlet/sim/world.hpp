#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/sim/host.hpp>
#include <ringlet/sim/link.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ringlet {

namespace detail {
class simulation;
}  // namespace detail

namespace sim {

/// A deadlock, a wait past the time limit, or an exception from a host's program. The message names
/// the seed, and for the first two shows every task. All processes have been killed.
class failure : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

struct world_options {
  /// The longest that one `block_on` or `wait_for` may take, in simulated time.
  delay time_limit = std::chrono::hours(24);
};

/// Lets a test run networked code on virtual hosts, break their network, and get the same run again
/// from the same seed. All of it happens on the calling thread, inside the calls that run it, and
/// time jumps to whatever is due next.
///
/// While it lives, that thread is the host `tester`: its clock, random numbers and sockets are
/// simulated. Its end kills every process, so declare what tasks borrow before it.
class world {
 public:
  /// Throws `std::logic_error` inside a task, or if the thread has a world already.
  explicit world(std::uint64_t seed, const world_options& options = {});
  world(const world&) = delete;
  world& operator=(const world&) = delete;
  ~world();

  /// Every host can look up its name, in any letter case. It gets the next free address in
  /// 10.0.0.0/8, unless an IPv4 `address` is given. Throws `std::invalid_argument` if the name or
  /// the address is taken or is not valid.
  host add_host(const std::string& name, const std::string& address = {});
  host tester() const noexcept;

  /// Makes a name stand for these hosts from now on. With none, it is not found.
  void set_name(const std::string& name, const std::vector<host>& hosts);

  // These run the simulation, and so are not for tasks. They throw `failure`.

  /// Runs `work` on a host until it ends, and returns its value or throws its exception.
  template <runnable Work>
  value_of<Work> block_on(host where, Work work) {
    return wait_for(where.spawn(as_task(detail::unwrap(work))));
  }
  template <runnable Work>
  value_of<Work> block_on(Work work) {
    return block_on(tester(), detail::unwrap(work));
  }

  template <class T>
  T wait_for(join_handle<T> spawned) {
    run_while([&spawned] { return !spawned.is_finished(); });
    return spawned.get();
  }

  void run_for(delay length);

  /// Asks `holds` now and after each `step`. False if `limit` passed first.
  [[nodiscard]] bool run_until(const std::function<bool()>& holds, delay limit,
                               delay step = std::chrono::milliseconds(10));

  // The network. The test and its tasks may change it at any time.

  /// For every pair of hosts that has no link of its own. This and the next throw
  /// `std::invalid_argument` for a chance that is not from 0 to 1.
  void set_links(const link& properties);

  /// For one direction.
  void set_link(host from, host to, const link& properties);

  /// Drops all packets between the two sides, or only those in one direction.
  void partition(const std::vector<host>& one_side, const std::vector<host>& other_side);
  void drop(const std::vector<host>& from, const std::vector<host>& to);

  /// Answers the packets in one direction with a refusal, as a firewall may.
  void reject(const std::vector<host>& from, const std::vector<host>& to);

  /// Ends all dropping and rejecting, or that between two sides.
  void heal();
  void heal(const std::vector<host>& one_side, const std::vector<host>& other_side);

  void reset_connections(host one, host other);

  // What has happened.

  /// True time since the world was made.
  clock::duration elapsed() const noexcept;

  sim::traffic traffic() const;
  sim::traffic traffic(host sender) const;

  /// The tasks of every host, as `task_dump::to_string` shows them.
  std::string dump_tasks() const;

 private:
  void run_while(const std::function<bool()>& unfinished);
  detail::machine& state_of(host member) const;
  std::vector<std::uint32_t> nodes_of(const std::vector<host>& hosts) const;

  detail::simulation* simulation_;
};

}  // namespace sim
}  // namespace ringlet
