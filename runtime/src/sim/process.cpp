#include "sim/process.hpp"

#include "scheduler/task_walk.hpp"
#include "sim/machine.hpp"
#include "sim/network/node.hpp"
#include "sim/simulation.hpp"

#include <utility>

namespace ringlet::detail {
namespace {

using namespace std::chrono_literals;

/// Work takes no time, except that a process pays a microsecond for each step of a long run. So a
/// task that yields in a loop does not stop the clock.
constexpr unsigned steps_per_payment = 1000;
constexpr clock::duration payment = steps_per_payment * 1us;

constexpr clock::duration longest_thread_start = 20us;

constexpr std::chrono::sys_days first_day = std::chrono::year(2030) / 1 / 1;

}  // namespace

process::process(machine& runs_on)
    : socket_layer(runs_on.world.net, runs_on.node), machine_(runs_on), world_(runs_on.world) {
  const visit from_inside(*this);
  core_ = std::make_unique<runtime_core>(
      runtime_options{
          .threads = 1, .optional_kernel_features = false, .driver = io_driver::simulated},
      *this);
  worker& only = core_->worker_at(0);
  only.sleeper().leave_to_ring();

  footprint& in_use = world_.net.node_at(runs_on.node).in_use;
  in_use[footprint::part::process] = memory_hint::of(*this);
  in_use[footprint::part::machine] = memory_hint::of(runs_on.local_clock);
  in_use[footprint::part::scheduler] = memory_hint::at(core_.get(), 128);  // Up to its workers.
  in_use[footprint::part::worker_list] = memory_hint::of(core_->workers().front());
  in_use[footprint::part::worker] = memory_hint::of(only);
  in_use[footprint::part::reactor] =
      memory_hint::at(&only.home(), sizeof(reactor) - sizeof(timer_wheel));
  in_use[footprint::part::driver] = memory_hint::of(only.home().ring());
}

process::~process() {
  is_listed = true;  // Its runtime's end wakes it.
  core_.reset();
}

bool process::step() noexcept {
  make_current();
  was_woken_ = false;
  this_thread.only_unwinds = is_dead_;
  bool has_jobs = true;
  if (thread_work_ && !thread_start_.is_scheduled()) {
    std::exchange(thread_work_, nullptr)->run_one_piece();
  } else {
    has_jobs = core_->worker_at(0).step(world_.time.random);
  }
  this_thread.only_unwinds = false;
  if (!is_dead_) {
    set_alarm();
    charge_for_step();
  }
  return has_jobs || was_woken_;
}

void process::charge_for_step() noexcept {
  if (std::exchange(instant_, world_.time.now()) != world_.time.now()) steps_at_instant_ = 0;
  if (++steps_at_instant_ >= steps_per_payment)
    world_.time.schedule(end_of_debt_, instant_ + payment);
}

void process::set_alarm() noexcept {
  const clock::time_point deadline = core_->worker_at(0).home().next_deadline();
  // Nothing that far off is worth waiting for, and converting it could overflow.
  if (deadline > clock::time_point(clock::duration::max() / 2)) {
    next_timer_.unschedule();
    return;
  }
  const clock::time_point due =
      deadline <= now() ? world_.time.now()
                        : std::max(machine_.local_clock.time_of(deadline), world_.time.now() + 1ns);
  if (!next_timer_.is_scheduled() || next_timer_.due() != due)
    world_.time.schedule(next_timer_, due);
}

bool process::is_held_up() const noexcept {
  return !is_dead_ && (machine_.is_paused || end_of_debt_.is_scheduled());
}

void process::wake() noexcept {
  world_.require_own_thread();
  was_woken_ = true;
  if (!is_listed && !is_held_up()) world_.list(*this);
}

void process::die() noexcept {
  is_dead_ = true;
  if (&current() == this && this_thread.self) this_thread.only_unwinds = true;
  for (alarm* each : {&next_timer_, &end_of_debt_, &thread_start_}) each->unschedule();
  kill();
  core_->cancel_tasks();
  for (strand* each : strands_of(*core_)) {
    each->cancel();
    if (const strand::guard held(*each); held.waiting_in()) held.waiting_in()->on_killed();
  }
  wake();
}

clock::time_point process::now() noexcept {
  return machine_.local_clock.reading_at(world_.time.now());
}

std::chrono::system_clock::time_point process::wall_time() noexcept {
  return first_day + (now() - timeline::beginning);
}

std::uint64_t process::random_seed() noexcept { return world_.time.random(); }

void process::hold() noexcept {
  ++sockets_;
  world_.hold();
}

void process::let_go() noexcept {
  --sockets_;
  world_.let_go();
}

io::name_answer process::look_up(const std::string& name) { return world_.names.look_up(name); }

std::unique_ptr<signal_source> process::own_signals() { return signals.subscribe(); }

int process::start_thread(thread_work& work) noexcept {
  thread_work_ = &work;
  if (is_dead_) {
    wake();
  } else {
    const clock::duration lag(world_.time.random.below(longest_thread_start.count()));
    world_.time.schedule(thread_start_, world_.time.now() + lag);
  }
  return 0;
}

}  // namespace ringlet::detail
