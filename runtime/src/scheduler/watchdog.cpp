#include "scheduler/watchdog.hpp"

#include "core/process_barrier.hpp"
#include "scheduler/scheduler.hpp"

#include <algorithm>

namespace ringlet::detail {
namespace {

using namespace std::chrono_literals;

constexpr clock::duration shortest_interval = 400us;
constexpr clock::duration longest_for_rescues = 5ms;
constexpr clock::duration longest_for_stalls = 100ms;

/// A worker that is getting on looks at the clock many times within this.
constexpr clock::duration stuck_after = 300us;

}  // namespace

bool watchdog::is_needed() const noexcept { return scheduler_.size() > 1 || stalls_.is_on(); }

void watchdog::run() noexcept {
  const clock::duration longest_interval =
      std::clamp(stalls_.interval(), shortest_interval,
                 scheduler_.size() > 1 ? longest_for_rescues : longest_for_stalls);
  clock::duration interval = longest_interval;
  std::unique_lock guard(mutex_);
  while (!changed_.wait_for(guard, interval, [this] { return stopping_; })) {
    stalls_.look(interval);
    const clock::time_point now = clock::now();
    interval = inspect(now) ? shortest_interval : std::min(interval * 3 / 2, longest_interval);
    if (!all_idle_since(now - longest_interval)) continue;

    dormant_ = true;
    if (all_idle_since(now - longest_interval))
      changed_.wait(guard, [this] { return stopping_ || !dormant_; });
    dormant_ = false;
  }
  guard.unlock();
  stalls_.finish();
}

void watchdog::stop() noexcept {
  const std::scoped_lock guard(mutex_);
  stopping_ = true;
  changed_.notify_one();
}

void watchdog::rouse() noexcept {
  {
    const std::scoped_lock guard(mutex_);
    dormant_ = false;
  }
  changed_.notify_one();
}

bool watchdog::all_idle_since(clock::time_point time) const noexcept {
  return std::ranges::none_of(scheduler_.workers(), [&](const auto& each) {
    return each->sleeper().is_awake() || each->last_seen() > time;
  });
}

bool watchdog::inspect(clock::time_point now) noexcept {
  const auto is_stuck = [&](const auto& each) { return each->is_stuck_since(now - stuck_after); };
  const auto stuck = static_cast<unsigned>(std::ranges::count_if(scheduler_.workers(), is_stuck));
  if (stuck == 0 || stuck == scheduler_.size()) return false;

  bool rescue = false;
  bool deferred_news = false;
  for (const auto& each : scheduler_.workers()) {
    deferred_news |= each->home().ring().has_deferred_news();
    if (!is_stuck(each) || !(each->has_stealable_work() || each->home().needs_attention(now)))
      continue;
    each->ask_for_rescue();
    rescue = true;
  }
  // A stuck thread posts the completions of its requests when it is next interrupted. That would
  // otherwise be the kernel's tick, milliseconds away.
  if (deferred_news && scheduler_.has_process_barrier()) process_barrier();
  if (rescue) scheduler_.request_rescue();
  return true;
}

}  // namespace ringlet::detail
