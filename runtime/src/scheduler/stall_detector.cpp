#include "scheduler/stall_detector.hpp"

#include <ringlet/log.hpp>

#include "scheduler/scheduler.hpp"
#include "scheduler/task_walk.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <ranges>

namespace ringlet::detail {
namespace {

/// As many as a runtime can have workers. Further ones are only counted.
constexpr std::size_t most_unreported = 1024;

/// The name of the task that `worker` is running, or else of its nearest ancestor that has one.
std::string name_of_task_on(unsigned worker, const task_dump& dump) {
  const auto found = std::ranges::find(dump.tasks, worker, &task_info::worker);
  if (found == dump.tasks.end()) return "a task";
  if (!found->name.empty()) return fmt::format("task {:?}", found->name);
  std::size_t depth = found->depth;
  for (auto earlier = std::make_reverse_iterator(found); depth > 0; ++earlier) {
    if (earlier->depth >= depth) continue;
    if (!earlier->name.empty()) return fmt::format("a child of task {:?}", earlier->name);
    depth = earlier->depth;
  }
  return "a task";
}

}  // namespace

void stall_detector::look(clock::duration slept) {
  if (!is_on()) return;
  records_.resize(scheduler_.size());
  for (const auto& each : scheduler_.workers()) {
    record& so_far = records_[each->index()];
    const record now{.last_seen = each->last_seen(), .jobs_run = each->jobs_run()};
    if (!each->sleeper().is_awake() || now.last_seen != so_far.last_seen ||
        now.jobs_run != so_far.jobs_run) {
      so_far = now;
    } else if (so_far.held < threshold_) {
      so_far.held += slept;
      if (so_far.held >= threshold_) note_stall(*each);
    }
  }
  start_reporter();
}

void stall_detector::finish() noexcept {
  if (reporter_.joinable()) reporter_.join();
}

void stall_detector::note_stall(worker& stuck) {
  const stall found{&stuck, stuck.jobs_run(), stuck.current_occupation().last_await};
  const std::scoped_lock guard(mutex_);
  if (unreported_.size() < most_unreported) {
    unreported_.push_back(found);
  } else {
    ++left_out_;
  }
}

void stall_detector::start_reporter() {
  const std::scoped_lock guard(mutex_);
  if (is_reporting_ || unreported_.empty()) return;
  finish();
  try {
    reporter_ = std::thread([this] { write_reports(); });
    is_reporting_ = true;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next look tries again.
  }
}

void stall_detector::write_reports() {
  pthread_setname_np(pthread_self(), "ringlet-report");
  std::unique_lock guard(mutex_);
  while (!unreported_.empty()) {
    const std::vector<stall> stalls = std::exchange(unreported_, {});
    const std::uint64_t more = std::exchange(left_out_, 0);
    guard.unlock();
    for (const stall& each : stalls) report_stall(each);
    if (more > 0) report(fmt::format("{} more stalls came while the log was blocked", more));
    guard.lock();
  }
  is_reporting_ = false;
}

void stall_detector::report_stall(const stall& found) const {
  const worker& stuck = *found.stuck;
  // Once it has moved on, a dump would name another task.
  const auto goes_on = [&] { return stuck.jobs_run() == found.jobs_run; };
  const task_dump dump = goes_on() ? dump_tasks_of(scheduler_) : task_dump();
  const std::string name = goes_on() ? name_of_task_on(stuck.index(), dump) : "a task";
  const std::source_location at = found.last_await;
  const std::string place = at.line() == 0
                                ? "it has not come to an await"
                                : fmt::format("it was last seen at {}:{} in {}", at.file_name(),
                                              at.line(), at.function_name());
  report(fmt::format("{} has held worker {} for over {} s; {}", name, stuck.index(),
                     std::chrono::duration<double>(threshold_).count(), place));
}

}  // namespace ringlet::detail
