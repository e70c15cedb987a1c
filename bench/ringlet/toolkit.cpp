// The toolkit's workloads with ringlet. `common/checksums.hpp` says what each must return.
#include <ringlet/ringlet.hpp>

#include "common/workload.hpp"
#include "parse_mode.hpp"

#include <atomic>
#include <chrono>
#include <numeric>
#include <utility>
#include <vector>

namespace {

using ringlet::task;

task<long> identity(long number) { co_return number; }

/// Spawns `make(its share of count)` for each of the tasks, and sums what they return.
task<long> spawn_and_sum(int tasks, long count, auto make) {
  std::vector<ringlet::join_handle<long>> handles;
  handles.reserve(tasks);
  for (int i = 0; i < tasks; ++i) handles.push_back(spawn(make(bench::share(count, i, tasks))));
  long sum = 0;
  for (auto& each : handles) sum += co_await each;
  co_return sum;
}

task<long> spawn_bulk(long count) {
  std::vector<ringlet::join_handle<long>> handles;
  handles.reserve(count);
  for (long i = 0; i < count; ++i) handles.push_back(spawn(identity(i)));
  long sum = 0;
  for (auto& each : handles) sum += co_await each;
  co_return sum;
}

task<long> spawn_one(long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i) sum += co_await spawn(identity(i));
  co_return sum;
}

task<long> yield_often(bench::slice turns) {
  long yields = 0;
  for (; yields < turns.size(); ++yields) co_await ringlet::yield();
  co_return yields;
}

task<long> send_all(ringlet::sender<long> out, bench::slice items) {
  for (long item = items.begin; item < items.end; ++item) (co_await out.send(item)).value();
  co_return 0;
}

task<long> sum_received(ringlet::receiver<long> in, bench::slice items) {
  long sum = 0;
  for (long i = 0; i < items.size(); ++i) sum += (co_await in.receive()).value();
  co_return sum;
}

task<long> pass_items(int tasks, long count) {
  auto [out, in] = ringlet::make_channel<long>(bench::channel_capacity);
  auto [nothing, sum] = co_await when_all(
      spawn_and_sum(tasks, count, [&](bench::slice items) { return send_all(out, items); }),
      spawn_and_sum(tasks, count, [&](bench::slice items) { return sum_received(in, items); }));
  co_return sum;
}

task<> pong(ringlet::receiver<long> in, ringlet::sender<long> back) {
  while (auto ball = co_await in.receive()) (co_await back.send(*ball + 1)).value();
}

task<long> ping_pong(long trips) {
  auto [out, their_in] = ringlet::make_channel<long>(1);
  auto [their_out, back] = ringlet::make_channel<long>(1);
  const auto partner = spawn(pong(std::move(their_in), std::move(their_out)));
  long ball = 0;
  for (long i = 0; i < trips; ++i) {
    (co_await out.send(ball)).value();
    ball = (co_await back.receive()).value();
  }
  co_return ball;
}

task<long> timeouts(long count) {
  long in_time = 0;
  for (long i = 0; i < count; ++i)
    if (co_await ringlet::timeout(std::chrono::seconds(bench::timeout_seconds), ringlet::yield()))
      ++in_time;
  co_return in_time;
}

task<long> take_turns(ringlet::mutex& lock, long& counter, long turns, bool yielding) {
  for (long i = 0; i < turns; ++i) {
    const ringlet::permit held = co_await lock.lock();
    ++counter;
    if (yielding) co_await ringlet::yield();
  }
  co_return 0;
}

task<long> share_mutex(int tasks, long count, bool yielding) {
  ringlet::mutex lock;
  long counter = 0;
  co_await spawn_and_sum(tasks, count, [&](bench::slice turns) {
    return take_turns(lock, counter, turns.size(), yielding);
  });
  co_return counter;
}

task<long> call_blocking(bench::slice numbers) {
  long sum = 0;
  for (long i = numbers.begin; i < numbers.end; ++i)
    sum += co_await ringlet::blocking([i] { return i; });
  co_return sum;
}

template <long... Child>
task<long> skynet(long first, long leaves, std::integer_sequence<long, Child...> children) {
  if (leaves == 1) co_return first;
  const long each = leaves / bench::skynet_children;
  const auto sums = co_await when_all(skynet(first + (Child * each), each, children)...);
  co_return (std::get<Child>(sums) + ...);
}

task<long> queens(bench::board position) {
  if (position.is_full()) co_return 1;
  std::vector<task<long>> placements;
  for (int column = 0; column < position.size(); ++column)
    if (position.allows(column)) {
      placements.reserve(position.size());
      placements.push_back(queens(position.with(column)));
    }
  if (placements.empty()) co_return 0;
  const std::vector<long> solutions = co_await when_all(std::move(placements));
  co_return std::reduce(solutions.begin(), solutions.end());
}

struct parking_lot {
  ringlet::event released;
  std::atomic<long> inside = 0;
  std::atomic<long> woken = 0;
};

task<> park(parking_lot& lot) {
  ++lot.inside;
  co_await lot.released.wait();
  ++lot.woken;
}

task<bench::parked_result> park_many(parking_lot& lot, long count) {
  const long before = bench::resident_bytes();
  for (long i = 0; i < count; ++i) spawn(park(lot)).detach();
  while (lot.inside < count) co_await ringlet::yield();
  const long growth = bench::resident_bytes() - before;
  lot.released.set();
  while (lot.woken < count) co_await ringlet::yield();
  co_return {.growth = growth, .woken = lot.woken};
}

task<long> root(const std::string& name, long count) {
  if (name == "spawn-bulk") return spawn_bulk(count);
  if (name == "spawn-one") return spawn_one(count);
  if (name == "yield") return spawn_and_sum(bench::yielding_tasks, count, yield_often);
  if (name == "channel-1-1") return pass_items(1, count);
  if (name == "channel-4-4") return pass_items(4, count);
  if (name == "ping-pong") return ping_pong(count);
  if (name == "timeout") return timeouts(count);
  if (name == "mutex-free") return share_mutex(1, count, false);
  if (name == "mutex-contended") return share_mutex(bench::locking_tasks, count, false);
  if (name == "mutex-held") return share_mutex(bench::locking_tasks, count, true);
  if (name == "blocking-1") return spawn_and_sum(1, count, call_blocking);
  if (name == "blocking-64") return spawn_and_sum(64, count, call_blocking);
  if (name == "nqueens") return queens(bench::board(count));
  return skynet(0, count, std::make_integer_sequence<long, bench::skynet_children>());
}

void run(const bench::request& asked) {
  parking_lot lot;
  ringlet::runtime runtime(
      {.threads = static_cast<unsigned>(asked.threads), .mode = bench::parse_mode(asked.mode)});
  const auto loop = [&](auto kernel) {
    runtime.block_on(ringlet::parallel_for(0, kernel.count, kernel));
  };
  if (asked.workload == "for-even") {
    bench::measure_loop<bench::even_kernel>(asked, loop);
  } else if (asked.workload == "for-uneven") {
    bench::measure_loop<bench::uneven_kernel>(asked, loop);
  } else if (asked.workload == "parked") {
    bench::report_parked(asked, runtime.block_on(park_many(lot, asked.count)));
  } else {
    bench::measure(asked, [&] { return runtime.block_on(root(asked.workload, asked.count)); });
  }
}

}  // namespace

int main(int argc, char** argv) { return bench::workload_main(argc, argv, run); }
