// The fork-join workloads with oneTBB. There is no serial cutoff, and every child is a task.

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_group.h>

#include <array>
#include <numeric>
#include <stdexcept>

#include "common/operations.hpp"
#include "peers/tbb/fib.hpp"
#include "peers/tbb/limited_arena.hpp"

namespace {

long skynet(long first, long leaves) {
  if (leaves == 1) return first;
  const long each = leaves / bench::skynet_children;
  std::array<long, bench::skynet_children> sums;
  tbb::task_group children;
  for (long& sum : sums) {
    children.run([&sum, first, each] { sum = skynet(first, each); });
    first += each;
  }
  children.wait();
  return std::reduce(sums.begin(), sums.end());
}

long queens(const bench::board& position) {
  if (position.is_full()) return 1;
  std::array<long, bench::board::largest> solutions;
  int forked = 0;
  tbb::task_group children;
  for (int column = 0; column < position.size(); ++column) {
    if (!position.allows(column)) continue;
    children.run(
        [&found = solutions[forked++], next = position.with(column)] { found = queens(next); });
  }
  if (forked > 0) children.wait();
  return std::reduce(solutions.begin(), solutions.begin() + forked);
}

void for_each_index(auto kernel) {
  tbb::parallel_for(
      tbb::blocked_range<long>(0, kernel.count),
      [kernel](const tbb::blocked_range<long>& part) {
        for (long i = part.begin(); i < part.end(); ++i) kernel(i);
      },
      tbb::auto_partitioner());
}

void run(const bench::request& asked) {
  bench::limited_arena arena(asked.threads);
  const auto loop = [&](auto kernel) { arena.execute([&] { for_each_index(kernel); }); };
  if (asked.workload == "skynet")
    bench::measure(asked, [&] { return arena.execute([&] { return skynet(0, asked.count); }); });
  else if (asked.workload == "nqueens")
    bench::measure(
        asked, [&] { return arena.execute([&] { return queens(bench::board(asked.count)); }); });
  else if (asked.workload == "fib")
    bench::measure_cost(asked.count, [&] {
      return arena.execute([&] { return bench::fib(bench::fib_argument(asked.count)); });
    });
  else if (asked.workload == "for-even")
    bench::measure_loop<bench::even_kernel>(asked, loop);
  else if (asked.workload == "for-uneven")
    bench::measure_loop<bench::uneven_kernel>(asked, loop);
  else
    throw std::invalid_argument("unknown workload '" + asked.workload + "'");
}

}  // namespace

int main(int argc, char** argv) { return bench::workload_main(argc, argv, run); }
