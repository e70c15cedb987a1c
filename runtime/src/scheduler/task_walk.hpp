#pragma once

#include <ringlet/detail/strand.hpp>
#include <ringlet/task_dump.hpp>

#include <vector>

namespace ringlet::detail {

class scheduler;

/// Any thread may call it, also while workers are stuck.
task_dump dump_tasks_of(scheduler& workers);

/// Every strand that a dump would find, also behind shields. They stay valid while no task runs.
std::vector<strand*> strands_of(scheduler& workers);

}  // namespace ringlet::detail
