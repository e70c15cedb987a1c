#pragma once

#include <ringlet/sim/world.hpp>

#include "sim/directory.hpp"
#include "sim/machine.hpp"
#include "sim/network/network.hpp"
#include "sim/timeline.hpp"

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace ringlet::detail {

/// What a `sim::world` stands for, and the loop that runs it: steps of processes in random order
/// while any has work, and then the next instant.
///
/// It counts its world and the sockets of its processes, which may outlive that, and deletes itself
/// after the last.
class simulation : immovable {
 public:
  /// Takes over the calling thread, until `end`.
  simulation(std::uint64_t seed, const sim::world_options& options);
  void end() noexcept;

  void hold() noexcept { ++holders_; }
  void let_go() noexcept {
    if (--holders_ == 0) delete this;
  }

  machine& add_machine(const std::string& name, const std::string& address);
  machine& tester() noexcept { return machines_.front(); }

  // These throw `sim::failure`.
  void run_while(const std::function<bool()>& unfinished);
  void run_for(delay length);

  /// Destroys the tasks of killed processes. Inside a step it leaves that to the loop.
  void unwind_the_dead() noexcept;

  /// The run fails after the current step.
  void note_failure(std::string cause);

  std::string dump_tasks();

  // For processes.
  void list(process& has_work);
  void bury(std::unique_ptr<process> victim) noexcept;
  void require_own_thread() const noexcept;

  timeline time;
  network net{time};
  directory names;

 private:
  ~simulation();

  void run(const std::function<bool()>& unfinished, clock::time_point limit);
  void step_any() noexcept;
  void kill_all() noexcept;
  [[noreturn]] void fail(const std::string& cause);

  const std::uint64_t seed_;
  const sim::world_options options_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::size_t holders_ = 1;
  bool is_running_ = false;
  std::string failure_;

  std::deque<machine> machines_;
  std::vector<std::unique_ptr<process>> dead_;  ///< Until their tasks and sockets are gone.
  std::vector<process*> listed_, listed_dead_;
};

}  // namespace ringlet::detail
