// Each topic has a table of workloads. `common/operations.hpp` says what they return.
#pragma once

#include <ringlet/runtime.hpp>
#include <ringlet/spawn.hpp>
#include <ringlet/task.hpp>

#include "common/operations.hpp"

#include <map>
#include <string_view>
#include <vector>

namespace bench {

using ringlet::task;
using workloads = std::map<std::string_view, task<long> (*)(long count)>;

workloads task_workloads();
workloads channel_workloads();
workloads socket_workloads();
workloads system_workloads();
workloads tls_workloads();
workloads http_workloads();
workloads gossip_workloads();

inline task<long> one() { co_return 1; }

/// Spawns `make(i)` for each `i` below `tasks`, and sums what they return.
task<long> sum_of_spawned(long tasks, auto make) {
  std::vector<ringlet::join_handle<long>> handles;
  handles.reserve(tasks);
  for (long i = 0; i < tasks; ++i) handles.push_back(spawn(make(i)));
  long sum = 0;
  for (auto& each : handles) sum += co_await each;
  co_return sum;
}

/// Gives `make` each task's part of `count`.
task<long> shared_out(int tasks, long count, auto make) {
  return sum_of_spawned(
      tasks, [=](long i) { return make(share(count, static_cast<int>(i), tasks).size()); });
}

}  // namespace bench
