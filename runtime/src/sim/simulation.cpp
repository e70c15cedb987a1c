#include "sim/simulation.hpp"

#include <ringlet/detail/misuse.hpp>
#include <ringlet/log.hpp>
#include <ringlet/sim/active.hpp>

#include "scheduler/task_walk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace ringlet::detail {
namespace {

/// Only gives the timeline an instant to stop at.
struct milestone final : timeline::event {
  void happen() noexcept override {}
};

clock::time_point after(clock::time_point start, delay length) {
  return start + std::min(length.length(), clock::time_point::max() - start - clock::duration(1));
}

}  // namespace

simulation::simulation(std::uint64_t seed, const sim::world_options& options)
    : time(seed), seed_(seed), options_(options) {
  if (this_thread.self || sim::is_active())
    throw std::logic_error("a world needs a thread that is no worker, and has no other world");
  add_machine("tester", {}).running->make_current();
  this_thread.frames.open();
  this_thread.stack_floor = UINTPTR_MAX;
}

void simulation::end() noexcept {
  if (is_running_) misuse("a world was destroyed by one of its own tasks: let the test do that");
  kill_all();
  // What they captured may hold a socket, and so this.
  for (machine& each : machines_) each.forget_programs();
  if (std::ranges::any_of(dead_, &process::has_tasks)) {
    report("a simulation ended while a task awaited another library, and its memory stays");
    hold();
  }
  time.discard_all();
  fork_deque::release(this_thread.forks.exchange({}));
  this_thread.stack_floor = 0;
  this_thread.frames.close();
  host::real().make_current();
  let_go();
}

simulation::~simulation() {
  dead_.clear();
  time.discard_all();
}

machine& simulation::add_machine(const std::string& name, const std::string& address) {
  return machines_.emplace_back(*this, name, names.add_host(name, address));
}

void simulation::run_while(const std::function<bool()>& unfinished) {
  run(unfinished, after(time.now(), options_.time_limit));
}

void simulation::run_for(delay length) {
  milestone finish;
  time.schedule(finish, after(time.now(), length));
  run([&] { return finish.is_scheduled(); }, clock::time_point::max());
}

void simulation::run(const std::function<bool()>& unfinished, clock::time_point limit) {
  if (is_running_) throw std::logic_error("a task cannot run its own world: use co_await instead");
  for (;;) {
    unwind_the_dead();
    if (!failure_.empty()) fail(failure_);
    if (!unfinished()) return;
    if (!listed_.empty()) {
      step_any();
    } else if (time.next_due() == clock::time_point::max()) {
      fail("deadlock: every task waits, and nothing more will happen\n" + dump_tasks());
    } else if (time.next_due() > limit) {
      fail("the wait went past the world's time limit\n" + dump_tasks());
    } else {
      time.advance();
    }
  }
}

void simulation::step_any() noexcept {
  std::swap(listed_[time.random.below(listed_.size())], listed_.back());
  process& chosen = *listed_.back();
  listed_.pop_back();

  is_running_ = true;
  const bool has_more = chosen.is_held_up() || chosen.step();
  is_running_ = false;
  tester().running->make_current();
  chosen.is_listed = false;
  if (has_more) chosen.wake();
}

void simulation::unwind_the_dead() noexcept {
  if (listed_dead_.empty() || is_running_) [[likely]]
    return;
  host& outer = host::current();
  is_running_ = true;
  while (!listed_dead_.empty()) {
    process& next = *listed_dead_.back();
    listed_dead_.pop_back();
    while (next.step()) {
    }
    next.is_listed = false;
  }
  is_running_ = false;
  outer.make_current();
  std::erase_if(dead_, [&](const std::unique_ptr<process>& each) {
    return each.get() != &outer && !each->has_sockets() && !each->has_tasks();
  });
}

void simulation::list(process& has_work) {
  has_work.is_listed = true;
  (has_work.is_dead() ? listed_dead_ : listed_).push_back(&has_work);
}

void simulation::bury(std::unique_ptr<process> victim) noexcept {
  // One that is taking a step counts as listed, and is listed again afterwards.
  if (victim->is_listed && std::erase(listed_, victim.get()) > 0) victim->is_listed = false;
  dead_.emplace_back(std::move(victim))->die();
}

void simulation::kill_all() noexcept {
  const auto is_up = [](const machine& each) { return each.running != nullptr; };
  // A task's destructor may restart a host.
  while (!listed_dead_.empty() || std::ranges::any_of(machines_, is_up)) {
    for (process* each : std::exchange(listed_, {})) each->is_listed = false;
    // Power goes first, so that one's end does not wake the others.
    for (const machine& each : machines_) net.set_powered(each.node, false);
    for (machine& each : machines_) each.kill_process();
    unwind_the_dead();
  }
}

void simulation::note_failure(std::string cause) {
  if (failure_.empty()) failure_ = std::move(cause);
}

void simulation::fail(const std::string& cause) {
  const std::string message =
      fmt::format("with seed {}, after {:.6f} s: {}", seed_,
                  std::chrono::duration<double>(time.now() - timeline::beginning).count(), cause);
  // The tasks must be gone before the exception destroys what they borrow.
  kill_all();
  failure_ = "this world has failed before";
  throw sim::failure(message);
}

std::string simulation::dump_tasks() {
  std::string text;
  for (const machine& each : machines_) {
    if (!each.running) continue;
    const task_dump dump = dump_tasks_of(each.running->workers());
    if (!dump.tasks.empty())
      text += fmt::format("host {:?}{}:\n{}", each.name, each.is_paused ? " (paused)" : "",
                          dump.to_string());
  }
  return text;
}

void simulation::require_own_thread() const noexcept {
  if (std::this_thread::get_id() != thread_) [[unlikely]]
    misuse("another thread woke a simulated task: use blocking() or a task in place of the thread");
}

}  // namespace ringlet::detail
