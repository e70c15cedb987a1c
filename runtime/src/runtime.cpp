#include <ringlet/log.hpp>
#include <ringlet/runtime.hpp>
#include <ringlet/signal_set.hpp>

#include "diagnostics/metrics.hpp"
#include "scheduler/cores.hpp"
#include "scheduler/task_walk.hpp"
#include "toolkit/runtime_core.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

namespace ringlet {
namespace {

void require_range(const char* option, unsigned value, unsigned highest) {
  if (value < 1 || value > highest)
    throw std::invalid_argument(
        fmt::format("{} must be from 1 to {}, but is {}", option, highest, value));
}

runtime_options checked(runtime_options options) {
  constexpr unsigned most_threads = 1024;
  constexpr unsigned kernel_limit = 32768;
  if (detail::host::current().is_simulated())
    throw std::logic_error("a runtime inside a simulation would reach the real network");
  if (options.driver == io_driver::simulated)
    throw std::invalid_argument("the simulated driver comes with a ringlet::sim::world");
  if (options.stall_threshold.length() < std::chrono::milliseconds(1))
    throw std::invalid_argument("stall_threshold must be at least 1 ms");
  if (options.threads == 0) options.threads = std::min(detail::usable_cores(), most_threads);
  require_range("threads", options.threads, most_threads);
  require_range("leaders", options.leaders, options.threads);
  require_range("ring_entries", options.ring_entries, kernel_limit);
  require_range("receive_buffers", options.receive_buffers, kernel_limit);
  require_range("blocking.max_threads", options.blocking.max_threads, 32768);
  require_range("blocking.queue_limit", options.blocking.queue_limit, 1U << 24);
  return options;
}

detail::blocking_pool& pool_of(detail::scheduler& workers) {
  return static_cast<detail::runtime_core&>(workers).blocking;
}

void stop(detail::scheduler& workers) {
  pool_of(workers).stop();
  workers.stop();
}

void report_stragglers(detail::scheduler& workers, std::size_t tasks) {
  constexpr std::size_t most_named = 16;
  report(fmt::format("tasks still running at the shutdown's deadline: {}", tasks));
  for (const blocking_call_info& call : pool_of(workers).running_calls(most_named))
    report(fmt::format("a blocking call has not returned after {:.3f} s: {}",
                       std::chrono::duration<double>(call.age).count(), call.name));
}

task<> dump_on(signal_set signals, detail::scheduler& workers) {
  for (;;) {
    co_await signals.next();
    const task_dump dump = detail::dump_tasks_of(workers);
    log_lines(fmt::format("live tasks: {}\n{}", dump.tasks.size(), dump.to_string()));
  }
}

}  // namespace

runtime::runtime(const runtime_options& options)
    : scheduler_(std::make_shared<detail::runtime_core>(checked(options), detail::host::real())) {
  if (options.dump_signal == 0) return;
  // It has a thread of its own, since all of this runtime's may be stuck.
  signal_listener_ = std::make_unique<runtime>(runtime_options{
      .threads = 1, .driver = io_driver::epoll, .stall_threshold = delay::forever()});
  signal_listener_->spawn(dump_on(signal_set{options.dump_signal}, *scheduler_)).detach();
}

runtime::~runtime() {
  if (!shut_down_) static_cast<void>(shutdown(delay::forever()));
}

result<> runtime::shutdown(delay limit) {
  if (scheduler_->is_current())
    detail::misuse(
        "a runtime was shut down or destroyed by one of its own tasks: let the task return, and "
        "leave it to the thread that owns the runtime");
  const bool first_call = !std::exchange(shut_down_, true);
  if (first_call) {
    pool_of(*scheduler_).begin_drain();
    scheduler_->cancel_tasks();
  }

  const std::size_t left = scheduler_->wait_for_tasks(limit.length());
  if (left == 0) {
    stop(*scheduler_);
    return {};
  }
  report_stragglers(*scheduler_, left);
  if (first_call) {
    std::thread([scheduler = scheduler_] {
      scheduler->wait_for_tasks(clock::duration::max());
      stop(*scheduler);
    }).detach();
  }
  return std::errc::timed_out;
}

unsigned runtime::threads() const noexcept { return scheduler_->size(); }

const driver_info& runtime::driver() const noexcept { return scheduler_->chosen_driver(); }

runtime_metrics runtime::metrics() const { return detail::metrics_of(*scheduler_); }

task_dump runtime::dump_tasks() const { return detail::dump_tasks_of(*scheduler_); }

std::optional<unsigned> worker_index() noexcept {
  const detail::worker* self = detail::this_thread.self;
  if (!self) return std::nullopt;
  return self->index();
}

}  // namespace ringlet
