#include "scheduler/stall_detector.hpp"

#include <ringlet/log.hpp>

#include "scheduler/scheduler.hpp"
#include "scheduler/task_walk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace ringlet::detail {
namespace {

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
      if (so_far.held >= threshold_) report_stall(*each);
    }
  }
}

void stall_detector::report_stall(worker& stuck) const {
  const std::source_location at = stuck.current_occupation().last_await;
  const std::string place = at.line() == 0
                                ? "it has not come to an await"
                                : fmt::format("it was last seen at {}:{} in {}", at.file_name(),
                                              at.line(), at.function_name());
  report(fmt::format("{} has held worker {} for over {} s; {}",
                     name_of_task_on(stuck.index(), dump_tasks_of(scheduler_)), stuck.index(),
                     std::chrono::duration<double>(threshold_).count(), place));
}

}  // namespace ringlet::detail
