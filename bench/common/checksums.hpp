// What each workload does, and so what it must return.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "common/queens.hpp"

namespace bench {

constexpr int yielding_tasks = 100;
constexpr int channel_capacity = 1024;
constexpr int locking_tasks = 8;
constexpr int timeout_seconds = 10;
constexpr int skynet_children = 10;

/// The numbers from `begin` up to, but without, `end`.
struct slice {
  long begin;
  long end;

  long size() const { return end - begin; }
};

/// The part of [0, count) that falls to one of `tasks` tasks.
constexpr slice share(long count, int task, int tasks) {
  return {count * task / tasks, count * (task + 1) / tasks};
}

struct expectation {
  long checksum;
  long operations;  // What the time is divided by.
};

/// A node covers a range of numbers. A leaf returns its one number, any other its children's sum.
inline expectation expect_skynet(long leaves) {
  long tasks = 1;
  for (long level = leaves; level > 1; level /= skynet_children) {
    if (level % skynet_children != 0) throw std::invalid_argument("COUNT must be a power of ten");
    tasks += level;
  }
  return {leaves * (leaves - 1) / 2, tasks};
}

/// Counts the solutions, with a task for each valid placement.
inline expectation expect_queens(const board& position) {
  if (position.is_full()) return {1, 1};
  expectation total{0, 1};
  for (int column = 0; column < position.size(); ++column) {
    if (!position.allows(column)) continue;
    const expectation below = expect_queens(position.with(column));
    total.checksum += below.checksum;
    total.operations += below.operations;
  }
  return total;
}

inline expectation expect(std::string_view workload, long count) {
  // Each number in [0, count) is returned by one task or job, or sent once. They are summed.
  for (const char* name : {"spawn-bulk", "spawn-one", "channel-1-1", "channel-4-4", "blocking-1",
                           "blocking-64", "bulk"})
    if (workload == name) return {count * (count - 1) / 2, count};
  // Each yield, round trip, timeout that did not expire or turn with the lock adds one.
  for (const char* name :
       {"yield", "ping-pong", "timeout", "mutex-free", "mutex-contended", "mutex-held"})
    if (workload == name) return {count, count};
  if (workload == "skynet") return expect_skynet(count);
  if (workload == "nqueens") return expect_queens(board(count));
  throw std::invalid_argument("unknown workload '" + std::string(workload) + "'");
}

}  // namespace bench
