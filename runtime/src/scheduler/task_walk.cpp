// Finds every task from the top down, without stopping any.
//
// A strand's lock keeps its waiter alive, and with it the suspended chain of coroutines and the
// strands of a combinator's children. So the walk holds the locks on its path: a registry's, then
// strands' and groups' from parent to child, which is the order that cancelling takes them in.
#include "scheduler/task_walk.hpp"

#include "scheduler/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace ringlet::detail {
namespace {

using chain = std::vector<std::source_location>;

/// `as_task` wraps work in a coroutine that the user never wrote.
bool is_worth_showing(const std::source_location& place) {
  return place.line() != 0 && !std::string_view(place.file_name()).ends_with("ringlet/task.hpp");
}

struct branch {
  strand* top;
  bool may_have_ended;
};

/// What one job or wait has said. It must not outlive the lock under which that was asked.
struct findings final : wait_report, immovable {
  ~findings() {
    if (members_held) members_held->unlock();
  }

  void suspends(const promise_base& innermost) override {
    of_strand = &innermost.runs_in();
    for (const promise_base* task = &innermost; task && &task->runs_in() == of_strand;
         task = task->reports_to().caller())
      if (is_worth_showing(task->position())) awaits.push_back(task->position());
    std::ranges::reverse(awaits);
  }

  void has_not_started() override { is_unstarted = true; }
  void waits_for(std::string_view what, std::string_view detail) override {
    reason += reason.empty() ? "waits for " : " or ";
    reason += detail.empty() ? std::string(what) : fmt::format("{} ({})", what, detail);
  }

  void waits_for_socket(std::string_view what, int descriptor) override {
    waits_for(fmt::format("{} descriptor {}", what, descriptor), {});
  }

  void waits_until(clock::time_point deadline) override {
    const std::chrono::duration<double> left = deadline - std::min(deadline, clock::now());
    waits_for("a timer", deadline == clock::time_point::max()
                             ? "never due"
                             : fmt::format("due in {:.3f} s", left.count()));
  }

  void continues_in(strand& next, std::string_view as) override {
    inner = &next;
    name = as;
  }

  void joins(strand& child) override { children.push_back({&child, true}); }
  void hold(biased_lock& members_lock) override { members_held = members_lock.lock(); }
  void has_member(strand& member) override { children.push_back({&member, false}); }

  const strand* of_strand = nullptr;
  bool is_unstarted = false;
  chain awaits;
  std::string reason;
  strand* inner = nullptr;
  std::string_view name;
  std::vector<branch> children;
  std::optional<biased_lock::ticket> members_held;
};

class walk {
 public:
  explicit walk(scheduler& workers) {
    for (const auto& each : workers.workers()) note_work_of(*each);
    for (const auto& each : workers.workers())
      each->tasks().for_each([this](root& task) { descend_from(task.top()); });
    for (const strand* top : unstarted_)
      if (const auto queued = unwaiting_.find(top); queued != unwaiting_.end())
        dump.tasks.push_back({.name = {},
                              .state = "has not started",
                              .awaits = std::move(queued->second.awaits),
                              .worker = {}});
  }

  task_dump dump;
  std::vector<strand*> strands;

 private:
  /// What is known of a strand that has no waiter.
  struct activity {
    chain awaits;
    std::optional<unsigned> worker;
  };

  struct level {
    level(strand& locked, std::size_t of_task) : held(locked), task(of_task) {}

    strand::guard held;
    findings found;
    std::size_t task;  ///< Its place in the dump.
    std::size_t next_child = 0;
  };

  void note_work_of(worker& busy) {
    busy.for_each_queued([this](job& queued) {
      findings found;
      queued.describe_queued(found);
      if (found.of_strand) unwaiting_[found.of_strand] = {std::move(found.awaits), {}};
      if (found.is_unstarted) unstarted_.push_back(found.of_strand);
    });
    if (const worker::occupation now = busy.current_occupation(); now.running)
      unwaiting_[now.running] = {chain(now.last_await.line() == 0 ? 0 : 1, now.last_await),
                                 busy.index()};
  }

  void descend_from(strand& top) {
    begin_task({&top, false}, 0);
    while (!path_.empty()) {
      level& last = path_.back();
      if (last.next_child < last.found.children.size()) {
        begin_task(last.found.children[last.next_child++], dump.tasks[last.task].depth + 1);
      } else {
        path_.pop_back();
      }
    }
  }

  void begin_task(branch first, std::size_t depth) {
    task_info& task = dump.tasks.emplace_back();
    task.depth = depth;
    for (strand* next = first.top; next; next = path_.back().found.inner) enter(*next, task);
    if (!task.state.empty()) return;
    if (first.may_have_ended && task.awaits.empty() && task.name.empty()) {
      dump.tasks.pop_back();
    } else {
      task.state = "is ready to run";
    }
  }

  void enter(strand& next, task_info& task) {
    strands.push_back(&next);
    level& here = path_.emplace_back(next, dump.tasks.size() - 1);
    findings& found = here.found;
    auto known = unwaiting_.extract(&next);
    if (waiter* waiting_in = here.held.waiting_in()) {
      waiting_in->describe(found);
      task.state = found.children.empty() ? found.reason : "waits for its children";
      // A shield's child starts inside its parent's call.
      if (known && known.mapped().worker && found.inner)
        unwaiting_.try_emplace(found.inner, std::move(known.mapped()));
    } else if (known) {
      found.awaits = std::move(known.mapped().awaits);
      task.worker = known.mapped().worker;
      if (task.worker) task.state = fmt::format("is running on worker {}", *task.worker);
    }
    task.awaits.insert(task.awaits.end(), found.awaits.begin(), found.awaits.end());
    if (!found.name.empty()) task.name.append(task.name.empty() ? "" : "/").append(found.name);
  }

  std::unordered_map<const strand*, activity> unwaiting_;
  std::vector<const strand*> unstarted_;
  std::deque<level> path_;
};

}  // namespace

task_dump dump_tasks_of(scheduler& workers) {
  const host::visit for_its_clock(workers.machine());
  return std::move(walk(workers).dump);
}

std::vector<strand*> strands_of(scheduler& workers) { return std::move(walk(workers).strands); }

}  // namespace ringlet::detail
