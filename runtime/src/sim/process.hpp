#pragma once

#include "sim/network/socket_layer.hpp"
#include "sim/signal_board.hpp"
#include "sim/timeline.hpp"
#include "toolkit/runtime_core.hpp"

#include <cstddef>
#include <memory>

namespace ringlet::detail {

class machine;
class simulation;

/// One life of a virtual machine's process: a runtime with one worker and no thread, and the host
/// that its tasks see.
class process final : public socket_layer {
 public:
  explicit process(machine& runs_on);
  ~process() override;

  /// Runs one job or blocking call. False if it has nothing more to do for now.
  bool step() noexcept;

  /// Has `step` called soon, unless the process is paused or owes time.
  void wake() noexcept;

  /// Closes its sockets, and has its tasks unwound in the steps that follow.
  void die() noexcept;

  /// Its clock's rate has changed, or its timers.
  void set_alarm() noexcept;

  bool is_dead() const noexcept { return is_dead_; }
  bool is_held_up() const noexcept;

  // Once it is dead.
  bool has_tasks() noexcept { return core_->wait_for_tasks({}) > 0; }
  bool has_sockets() const noexcept { return sockets_ > 0; }

  scheduler& workers() noexcept { return *core_; }

  signal_board signals;
  bool is_listed = false;  ///< The simulation will give it a step.

 private:
  /// Wakes the process.
  struct alarm final : timeline::event {
    explicit alarm(process& of) noexcept : owner(of) {}
    void happen() noexcept override { owner.wake(); }
    process& owner;
  };

  bool is_simulated() const noexcept override { return true; }
  clock::time_point now() noexcept override;
  std::chrono::system_clock::time_point wall_time() noexcept override;
  std::uint64_t random_seed() noexcept override;
  void hold() noexcept override;
  void let_go() noexcept override;
  io::name_answer look_up(const std::string& name) override;
  int start_thread(thread_work& work) noexcept override;
  std::unique_ptr<signal_source> own_signals() override;
  void on_news() noexcept override { wake(); }

  void charge_for_step() noexcept;

  machine& machine_;
  simulation& world_;
  bool is_dead_ = false;
  bool was_woken_ = false;
  unsigned steps_at_instant_ = 0;
  clock::time_point instant_;
  std::size_t sockets_ = 0;

  alarm next_timer_{*this};
  alarm end_of_debt_{*this};

  // The blocking pool asks for one thread at a time.
  alarm thread_start_{*this};
  thread_work* thread_work_ = nullptr;

  std::unique_ptr<runtime_core> core_;
};

}  // namespace ringlet::detail
