#include "scheduler/scheduler.hpp"

#include "core/process_barrier.hpp"
#include "driver/driver_choice.hpp"
#include "scheduler/cores.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <system_error>

namespace ringlet::detail {
namespace {

void pin_to(std::thread& thread, unsigned core) {
  if (const std::error_code error = core_mask::only(core).apply_to(thread.native_handle()))
    throw std::system_error(error, "cannot pin a worker to its core");
}

}  // namespace

scheduler::scheduler(const runtime_options& options, host& machine)
    : machine_(machine),
      has_process_barrier_(options.optional_kernel_features && enable_process_barrier()),
      watchdog_(*this, options.stall_threshold.length()),
      workers_stopped_(options.threads) {
  // This is all the difference between the modes: a worker that has a ring to itself always leads.
  const unsigned rings =
      std::max(1U, options.mode == scheduling::work_stealing ? options.threads : options.leaders);
  chosen_drivers chosen = choose_drivers(machine, options, rings);
  chosen_driver_ = std::move(chosen.info);
  for (std::unique_ptr<driver>& each : chosen.drivers)
    reactors_.push_back(std::make_unique<reactor>(std::move(each), options.rotation));
  for (unsigned i = 0; i < options.threads; ++i)
    workers_.push_back(std::make_unique<worker>(*this, i, *reactors_[i % rings]));

  if (machine.is_simulated()) return;
  try {
    start_threads(options.pin_threads);
  } catch (...) {
    stop();
    throw;
  }
}

void scheduler::start_threads(bool pin) {
  const std::vector<unsigned> cores = allowed_cores();
  for (const auto& each : workers_) {
    threads_.emplace_back([this, &self = *each] {
      machine_.make_current();
      self.run();
      // Thieves look into this thread's storage, and its exit would cancel its requests.
      workers_stopped_.count_down();
      rings_drained_.wait();
    });
    pthread_setname_np(threads_.back().native_handle(),
                       fmt::format("ringlet-{}", each->index()).c_str());
    if (pin) pin_to(threads_.back(), cores[each->index() % cores.size()]);
  }
  if (!watchdog_.is_needed()) return;
  watchdog_thread_ = std::thread([this] { watchdog_.run(); });
  pthread_setname_np(watchdog_thread_.native_handle(), "ringlet-watch");
}

void scheduler::cancel_tasks() noexcept {
  cancelling_ = true;
  for (const auto& each : workers_) each->tasks().close(stragglers_);
}

std::size_t scheduler::wait_for_tasks(clock::duration limit) noexcept {
  return stragglers_.wait_for_none(limit);
}

void scheduler::stop() noexcept {
  if (stopping_.exchange(true)) return;
  watchdog_.stop();
  if (watchdog_thread_.joinable()) watchdog_thread_.join();

  for (const auto& each : workers_) each->sleeper().wake();
  workers_stopped_.arrive_and_wait(static_cast<std::ptrdiff_t>(size() - threads_.size()));
  for (const auto& each : reactors_) each->drain();
  rings_drained_.count_down();
  for (std::thread& each : threads_) each.join();
  for (const auto& each : workers_) each->wait_for_posters();
}

void scheduler::invite_thief() noexcept {
  constexpr clock::time_point never = clock::time_point::max();
  if (work_wanted_from_.exchange(never, relaxed) != never) wake_one();
}

void scheduler::request_rescue() noexcept {
  rescue_wanted_ = true;
  wake_one();
}

void scheduler::wake_one() noexcept {
  // A follower first: waking a leader would make it wake a follower too.
  for (const auto& each : workers_)
    if (each->sleeper().is_following() && each->invite()) return;
  for (const auto& each : workers_)
    if (each->invite()) return;
}

}  // namespace ringlet::detail
