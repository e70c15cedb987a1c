#include <ringlet/log.hpp>
#include <ringlet/runtime.hpp>

#include "scheduler/cores.hpp"
#include "scheduler/scheduler.hpp"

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
  if (options.threads == 0) options.threads = std::min(detail::usable_cores(), most_threads);
  require_range("threads", options.threads, most_threads);
  require_range("leaders", options.leaders, options.threads);
  require_range("ring_entries", options.ring_entries, kernel_limit);
  require_range("receive_buffers", options.receive_buffers, kernel_limit);
  return options;
}

}  // namespace

runtime::runtime(const runtime_options& options)
    : scheduler_(std::make_shared<detail::scheduler>(checked(options), detail::host::real())) {}

runtime::~runtime() {
  if (!shut_down_) static_cast<void>(shutdown(delay::forever()));
}

result<> runtime::shutdown(delay limit) {
  if (scheduler_->is_current())
    detail::misuse(
        "a runtime was shut down or destroyed by one of its own tasks: let the task return, and "
        "leave it to the thread that owns the runtime");
  const bool first_call = !std::exchange(shut_down_, true);
  if (first_call) scheduler_->cancel_tasks();

  const std::size_t left = scheduler_->wait_for_tasks(limit.length());
  if (left == 0) {
    scheduler_->stop();
    return {};
  }
  report(fmt::format("tasks still running at the shutdown's deadline: {}", left));
  if (first_call) {
    std::thread([scheduler = scheduler_] {
      scheduler->wait_for_tasks(clock::duration::max());
      scheduler->stop();
    }).detach();
  }
  return std::errc::timed_out;
}

unsigned runtime::threads() const noexcept { return scheduler_->size(); }

runtime_metrics runtime::metrics() const {
  runtime_metrics snapshot;
  for (const auto& each : scheduler_->workers()) snapshot.workers.push_back(each->metrics());
  return snapshot;
}

std::optional<unsigned> worker_index() noexcept {
  const detail::worker* self = detail::this_thread.self;
  if (!self) return std::nullopt;
  return self->index();
}

}  // namespace ringlet
