#pragma once

#include <ringlet/spawn.hpp>
#include <ringlet/task.hpp>

#include <functional>
#include <string>
#include <utility>

namespace ringlet {

namespace detail {
class machine;
}  // namespace detail

namespace sim {

/// A handle to a virtual machine with one process, valid while its world lives. The test and any
/// task of that world may call these functions, and each takes effect at once.
class host {
 public:
  explicit host(detail::machine& state) noexcept : machine_(&state) {}

  const std::string& name() const noexcept;

  /// Numeric, like `10.0.0.2` and `fd00::a00:2`.
  const std::string& address() const noexcept;
  const std::string& address_v6() const noexcept;

  /// Runs `program()` now, if the host is up, and after every restart. If it throws, the run fails.
  void start(std::function<task<>()> program) const;

  /// Runs `work` once. Tasks of any host may await the handle, and the test may `wait_for` it. A
  /// crash counts as a cancellation. Throws `std::logic_error` if the host is down.
  template <runnable Work>
  join_handle<value_of<Work>> spawn(Work work) const {
    detail::scheduler& target = workers();
    auto* state = detail::make_spawned(priority::normal, std::move(work));
    state->launch_on(target);
    return join_handle(*state);
  }

  /// Kills the process. Its connections end and its ports refuse. None of its tasks is resumed,
  /// not even behind a shield, but their destructors run before anything else does.
  void crash() const;

  /// Like `crash`, but the peers are told nothing, and hear only silence from then on.
  void power_off() const;

  /// Crashes the process if there is one, turns the power on, and starts the programs again.
  void restart() const;

  bool is_up() const noexcept;

  /// Stops and continues the process, like `SIGSTOP` and `SIGCONT`. Meanwhile its clock runs, and
  /// its kernel accepts connections and bytes until the buffers are full.
  void pause() const noexcept;
  void resume() const noexcept;

  /// From now on its clock makes `rate` seconds of each true one. Throws `std::invalid_argument`
  /// unless that is from 0.001 to 1,000.
  void set_clock_rate(double rate) const;

  /// Delivers a signal to the process's `signal_set`s. If none wants it, the process crashes.
  void send_signal(int number) const;

  bool operator==(const host&) const = default;

 private:
  friend class world;

  detail::scheduler& workers() const;

  detail::machine* machine_;
};

}  // namespace sim
}  // namespace ringlet
