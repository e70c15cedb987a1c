#pragma once

#include <ringlet/task.hpp>

#include "sim/directory.hpp"
#include "sim/drifting_clock.hpp"
#include "sim/process.hpp"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ringlet::detail {

/// What a `sim::host` stands for: all that outlasts a restart.
class machine : immovable {
 public:
  using program = std::function<task<>()>;

  machine(simulation& in, std::string called, host_addresses at);

  void add_program(program added);
  void forget_programs() noexcept { programs_.clear(); }
  void boot();

  /// Does nothing if it is down.
  void kill_process() noexcept;

  simulation& world;
  const std::string name;
  const host_addresses addresses;
  const node_id node;
  drifting_clock local_clock;
  bool is_paused = false;
  std::unique_ptr<process> running;  ///< Null while it is down.

 private:
  void launch(const program& chosen);
  task<> supervise(program chosen);

  std::vector<program> programs_;
};

}  // namespace ringlet::detail
