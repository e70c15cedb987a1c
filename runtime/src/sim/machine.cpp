#include "sim/machine.hpp"

#include <ringlet/sim/host.hpp>

#include "sim/simulation.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace ringlet {
namespace detail {

machine::machine(simulation& in, std::string called, host_addresses at)
    : world(in),
      name(std::move(called)),
      addresses(std::move(at)),
      node(world.net.add_node(addresses.v4, addresses.v6)) {
  boot();
}

void machine::add_program(program added) {
  programs_.push_back(std::move(added));
  if (running) launch(programs_.back());
}

void machine::boot() {
  running = std::make_unique<process>(*this);
  for (const program& each : programs_) launch(each);
}

void machine::kill_process() noexcept {
  is_paused = false;
  if (running) world.bury(std::move(running));
}

void machine::launch(const program& chosen) { sim::host(*this).spawn(supervise(chosen)).detach(); }

task<> machine::supervise(program chosen) {
  try {
    co_await chosen();
  } catch (const std::exception& error) {
    world.note_failure(fmt::format("the program of host {:?} threw: {}", name, error.what()));
  } catch (...) {
    world.note_failure(fmt::format("the program of host {:?} threw", name));
  }
}

}  // namespace detail

namespace sim {
namespace {

detail::machine& mortal(detail::machine& chosen) {
  if (&chosen == &chosen.world.tester())
    throw std::logic_error("the tester cannot go down: add a host for that");
  return chosen;
}

}  // namespace

const std::string& host::name() const noexcept { return machine_->name; }
const std::string& host::address() const noexcept { return machine_->addresses.v4_text; }
const std::string& host::address_v6() const noexcept { return machine_->addresses.v6_text; }
bool host::is_up() const noexcept { return machine_->running != nullptr; }

void host::start(std::function<task<>()> program) const {
  machine_->add_program(std::move(program));
}

detail::scheduler& host::workers() const {
  if (!is_up()) throw std::logic_error(fmt::format("host {:?} is down: restart it first", name()));
  return machine_->running->workers();
}

void host::crash() const {
  mortal(*machine_).kill_process();
  machine_->world.unwind_the_dead();
}

void host::power_off() const {
  mortal(*machine_).world.net.set_powered(machine_->node, false);
  crash();
}

void host::restart() const {
  crash();
  if (is_up()) return;  // A task's destructor has restarted it.
  machine_->world.net.set_powered(machine_->node, true);
  machine_->boot();
}

void host::pause() const noexcept { machine_->is_paused = is_up(); }

void host::resume() const noexcept {
  if (std::exchange(machine_->is_paused, false)) machine_->running->wake();
}

void host::set_clock_rate(double rate) const {
  const bool is_in_range = rate >= 0.001 && rate <= 1000;
  if (!is_in_range)
    throw std::invalid_argument(
        fmt::format("a clock's rate must be from 0.001 to 1000, but is {}", rate));
  machine_->local_clock.set_rate(rate, machine_->world.time.now());
  if (is_up()) machine_->running->set_alarm();
}

void host::send_signal(int number) const {
  if (number < 1 || number > detail::signal_source::highest)
    throw std::invalid_argument(fmt::format("there is no signal {}", number));
  if (is_up() && !machine_->running->signals.deliver(number)) crash();
}

}  // namespace sim
}  // namespace ringlet
