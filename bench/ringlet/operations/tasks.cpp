// Combinators, groups, timers and diagnostics.
#include <ringlet/ringlet.hpp>

#include "../fib.hpp"
#include "workloads.hpp"

#include <atomic>
#include <functional>
#include <numeric>

namespace bench {
namespace {

using namespace std::chrono_literals;
using ringlet::task_group;
using counter = std::atomic<long>;

/// Awaits `make()` that many times, and sums what it yields.
task<long> repeated(long count, auto make) {
  long sum = 0;
  for (long i = 0; i < count; ++i) sum += co_await make();
  co_return sum;
}

task<long> one_later() {
  co_await ringlet::yield();
  co_return 1;
}

task<long> races(long count) {
  const ringlet::event never;
  long won = 0;
  for (long i = 0; i < count; ++i)
    won += std::get<1>(co_await when_any(never.wait(), one_later())).value_or(0);
  co_return won;
}

task<long> stoppable(long count) {
  const std::stop_source source;
  long done = 0;
  for (long i = 0; i < count; ++i)
    done += (co_await with_stop_token(source.get_token(), one_later())).value();
  co_return done;
}

task<long> all_of(long count) {
  std::vector<task<long>> children;
  children.reserve(count);
  for (long i = 0; i < count; ++i) children.push_back(one_later());
  const std::vector<long> values = co_await when_all(std::move(children));
  co_return std::reduce(values.begin(), values.end());
}

task<> count_now(counter& done) {
  ++done;
  co_return;
}

task<long> group_of(long count, ringlet::group_options options = {}) {
  counter done = 0;
  co_await with_group(options, [&](task_group& group) -> task<> {
    for (long i = 0; i < count; ++i) group.spawn(count_now(done));
    co_return;
  });
  co_return done;
}

/// Parks `count` members in `wait(i)`, and then calls `release(group)`. Returns how many ended.
task<long> crowd(long count, auto wait, auto release) {
  struct departure {
    ~departure() { ++gone; }
    counter& gone;
  };
  counter arrived = 0;
  counter gone = 0;
  const auto member = [&](long i) -> task<> {
    const departure counted{gone};
    ++arrived;
    co_await wait(i);
  };
  co_await ringlet::with_group([&](task_group& group) -> task<> {
    for (long i = 0; i < count; ++i) group.spawn(member(i));
    while (arrived < count) co_await ringlet::yield();
    release(group);
  });
  co_return gone;
}

task<long> at_an_event(long count, auto release) {
  ringlet::event gate;
  co_return co_await crowd(
      count, [&](long) { return gate.wait(); }, [&](task_group& group) { release(group, gate); });
}

task<long> woken(long count) {
  return at_an_event(count, [](task_group&, ringlet::event& gate) { gate.set(); });
}

task<long> cancelled(long count) {
  return at_an_event(count, [](task_group& group, ringlet::event&) { group.cancel(); });
}

task<long> dumped(long count) {
  return at_an_event(count, [count](task_group&, ringlet::event& gate) {
    const ringlet::task_dump dump = ringlet::dump_tasks();
    if (std::ssize(dump.tasks) < count || std::ssize(dump.to_string()) < count)
      throw std::runtime_error("the dump lacks tasks");
    gate.set();
  });
}

/// They come due at the same rate whatever their number: one in two microseconds.
task<long> timers_fired(long count) {
  return crowd(
      count, [count](long i) { return ringlet::sleep_for(2us * (scrambled(i) % count)); },
      [](task_group&) {});
}

task<long> timers_cancelled(long count) {
  return crowd(
      count, [](long i) { return ringlet::sleep_for(1min + 1us * scrambled(i)); },
      [](task_group& group) { group.cancel(); });
}

task<long> sleeps(long count) {
  long slept = 0;
  for (; slept < count; ++slept) co_await ringlet::sleep_for(1ms);
  co_return slept;
}

task<long> ticks(long count) {
  ringlet::interval every(1ms);
  long seen = 0;
  for (; seen < count; ++seen) co_await every.next();
  co_return seen;
}

task<long> stops(long count) {
  long stopped = 0;
  for (long i = 0; i < count; ++i) {
    auto sleeper = ringlet::spawn(ringlet::sleep_for(1min));
    co_await ringlet::yield();
    if (!co_await sleeper.stop()) ++stopped;
  }
  co_return stopped;
}

ringlet::generator<long> ones(long count) {
  for (long i = 0; i < count; ++i) co_yield costly_one(i);
}

task<long> generated(long count) {
  long sum = 0;
  auto series = ones(count);
  while (const auto value = co_await series.next()) sum += *value;
  co_return sum;
}

task<long> callbacks(long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i)
    sum += (co_await ringlet::from_callback<long>([](const auto& done) { done(1); })).value();
  co_return sum;
}

task<long> reduced(long count) {
  return ringlet::parallel_reduce(0, count, 0L, [](long i) { return costly_one(i); }, std::plus());
}

task<long> nested_calls(long depth) {
  if (depth == 1) co_return co_await one_later();
  co_return 1 + co_await nested_calls(depth - 1);
}

/// Each level is a scope of cancellation, and the innermost cancels the outermost.
task<> descend(long depth, long& reached, ringlet::event& bottom) {
  if (++reached < depth) {
    (co_await ringlet::timeout(1h, descend(depth, reached, bottom))).value();
  } else {
    bottom.set();
    co_await ringlet::sleep_for(1h);
  }
}

task<long> nested_timeouts(long depth) {
  long reached = 0;
  ringlet::event bottom;
  co_await when_any(descend(depth, reached, bottom), bottom.wait());
  co_return reached;
}

task<long> scrapes(long count) {
  long done = 0;
  for (long i = 0; i < count; ++i) done += !to_prometheus(ringlet::current_metrics()).empty();
  co_return done;
}

task<long> reports(long count) {
  long lines = 0;
  auto before =
      ringlet::set_log_sink([&](std::string_view) { ++lines; }, ringlet::log_limit::none());
  const std::string fault(message_size, 'x');
  for (long i = 0; i < count; ++i) ringlet::report(fault);
  ringlet::set_log_sink(std::move(before));
  co_return lines;
}

task<long> spawn_batches(long count) {
  return repeated(count / batch, [] { return sum_of_spawned(batch, [](long) { return one(); }); });
}

}  // namespace

workloads task_workloads() {
  using ringlet::priority;
  return {
      {"call", [](long n) { return repeated(n, [] { return one(); }); }},
      {"shield", [](long n) { return repeated(n, [] { return shield(one()); }); }},
      {"named", [](long n) { return repeated(n, [] { return named("a name", one()); }); }},
      {"with-priority",
       [](long n) { return repeated(n, [] { return with_priority(priority::high, one()); }); }},
      {"with-stop-token", stoppable},
      {"when-any", races},
      {"when-all", all_of},
      {"when-all-small", [](long n) { return repeated(n / few, [] { return all_of(few); }); }},
      {"group", [](long n) { return group_of(n); }},
      {"group-small", [](long n) { return repeated(n / few, [] { return group_of(few); }); }},
      {"group-limited", [](long n) { return group_of(n, {.limit = few}); }},
      {"group-woken", woken},
      {"group-cancelled", cancelled},
      {"stop", stops},
      {"sleep", sleeps},
      {"interval", ticks},
      {"timers-fired", timers_fired},
      {"timers-cancelled", timers_cancelled},
      {"generator", generated},
      {"from-callback", callbacks},
      {"reduce", reduced},
      {"reduce-small",
       [](long n) { return repeated(n / block_size, [] { return reduced(block_size); }); }},
      {"nested-calls", nested_calls},
      {"nested-timeouts", nested_timeouts},
      {"dump", dumped},
      {"metrics", scrapes},
      {"log", reports},
      {"fib", [](long n) { return fib(fib_argument(n)); }},
      {"spawners", [](long n) { return shared_out(batch, n, spawn_batches); }},
  };
}

}  // namespace bench
