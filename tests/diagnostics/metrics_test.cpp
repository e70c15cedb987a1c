#include "scheduler/busy_meter.hpp"
#include "support/sockets.hpp"

#include <stdexcept>

using namespace ringlet;

namespace {

template <class Part, class Count>
Count sum(const std::vector<Part>& parts, Count Part::* field) {
  Count total{};
  for (const Part& each : parts) total += each.*field;
  return total;
}

std::size_t buffers_in_use() {
  return sum(current_metrics().buffer_pools, &buffer_pool_metrics::in_use);
}

task<> nothing() { co_return; }

}  // namespace

TEST_CASE("busy time leaves out the pauses, and never falls", "[once]") {
  const auto at = [](int seconds) { return clock::time_point(1h + (seconds * 1s)); };
  detail::busy_meter meter;
  CHECK(meter.read(at(0)) == 0s);
  meter.start(at(1));
  CHECK(meter.read(at(4)) == 3s);
  meter.stop(at(3));
  CHECK(meter.read(at(9)) == 3s);
  meter.start(at(10));
  meter.stop(at(15));
  CHECK(meter.read(at(99)) == 7s);
}

TEST_CASE("a stuck worker's busy time rises and its queue shows; an idle one's stands still") {
  runtime rt(test::options(1));
  const auto busy = [&] { return rt.metrics().workers[0].busy_time; };
  std::atomic<bool> stuck = false;
  auto holder = rt.spawn([&]() -> task<> {
    stuck = true;
    test::block_until([&] { return !stuck; });
    co_return;
  });
  test::block_until([&] { return stuck.load(); });

  const clock::duration before = busy();
  for (int i = 0; i < 3; ++i) rt.spawn(nothing()).detach();
  std::this_thread::sleep_for(5ms);
  CHECK(busy() - before >= 5ms);
  CHECK(rt.metrics().workers[0].queue_depth == 3);

  stuck = false;
  holder.get();
  test::block_until([&] {
    const clock::duration earlier = busy();
    std::this_thread::sleep_for(20ms);
    return busy() == earlier && rt.metrics().workers[0].queue_depth == 0;
  });
  rt.shutdown(1h).value();
  const clock::duration at_the_end = busy();
  CHECK(busy() == at_the_end);
}

TEST_CASE("buffers are in use while a task has them, and an empty pool is counted") {
  runtime_options options = test::options(1);
  options.receive_buffers = 2;
  runtime(options).block_on([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    std::vector<io::chunk> held;
    for (std::size_t count = 1; count <= 20; ++count) {
      // The receive starts before the byte is there, so that it needs the pool.
      auto [chunk, sent] = co_await when_all(far.receive(), near.send("x"));
      held.push_back(std::move(chunk).value());
    }
    const buffer_pool_metrics small = current_metrics().buffer_pools.at(0);
    CHECK(small.buffer_size == 2048);
    CHECK(small.limit == 2);
    CHECK(small.made == 2);
    CHECK(small.in_use == 2);
    CHECK(small.with_kernel == 0);
    CHECK(small.shortages > 0);
    held.clear();
    CHECK(buffers_in_use() == 0);
  });
}

TEST_CASE("another thread reads sound metrics while the workers do I/O") {
  constexpr unsigned round_trips = 300;
  const runtime_options options = test::options();
  runtime rt(options);
  auto traffic = rt.spawn([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    const auto server = spawn(test::echo(std::move(far)));
    for (unsigned i = 0; i < round_trips; ++i) {
      co_await test::send(near, "ping");
      co_await test::read(near, 4);
    }
  });

  bool sound = true;
  for (runtime_metrics last = rt.metrics(); !traffic.is_finished(); std::this_thread::yield()) {
    runtime_metrics next = rt.metrics();
    for (unsigned i = 0; i < rt.threads(); ++i)
      sound &= next.workers[i].busy_time >= last.workers[i].busy_time;
    for (const buffer_pool_metrics& pool : next.buffer_pools)
      sound &= pool.in_use <= pool.made && pool.in_use + pool.with_kernel <= pool.made &&
               pool.made <= pool.limit;
    last = std::move(next);
  }
  traffic.get();
  CHECK(sound);

  rt.shutdown(1h).value();
  CHECK(test::total(rt, &worker_metrics::submissions) >= round_trips);
  CHECK(test::total(rt, &worker_metrics::completions) >= round_trips);
  const unsigned rings = options.mode == scheduling::work_stealing ? 4 : options.leaders;
  CHECK(rt.metrics().buffer_pools.size() == std::size_t{2} * rings);
  CHECK(rt.metrics().buffer_pools.back().ring == rings - 1);
}

TEST_CASE("only a task has current metrics", "[once]") {
  CHECK_THROWS_AS(current_metrics(), std::logic_error);
}

TEST_CASE("Prometheus text has every field under its name and type", "[once]") {
  const std::string text = to_prometheus(
      {.workers = {{}, {1, 2, 3, 4, 5, 6, 7, 8, 9500ms}},
       .buffer_pools = {{1, 2048, 10, 11, 12, 13, 14}},
       .blocking = {15, 16, 17, 18, blocking_call_info{.name = "a \"call\"\n", .age = 250ms}}});
  const std::string expected = GENERATE(
      "# HELP ringlet_worker_parks_total Times it waited in the kernel.\n"
      "# TYPE ringlet_worker_parks_total counter\n"
      "ringlet_worker_parks_total{worker=\"0\"} 0\n"
      "ringlet_worker_parks_total{worker=\"1\"} 3",
      "# TYPE ringlet_worker_queue_depth gauge", R"(ringlet_worker_tasks_run_total{worker="1"} 1)",
      R"(ringlet_worker_steals_total{worker="1"} 2)",
      R"(ringlet_worker_rescues_total{worker="1"} 4)",
      R"(ringlet_worker_leader_turns_total{worker="1"} 5)",
      R"(ringlet_worker_submissions_total{worker="1"} 6)",
      R"(ringlet_worker_completions_total{worker="1"} 7)",
      R"(ringlet_worker_queue_depth{worker="1"} 8)",
      R"(ringlet_worker_busy_seconds_total{worker="1"} 9.5)",
      R"(ringlet_receive_buffers_limit{ring="1",size="2048"} 10)",
      R"(ringlet_receive_buffers_made{ring="1",size="2048"} 11)",
      R"(ringlet_receive_buffers_in_use{ring="1",size="2048"} 12)",
      R"(ringlet_receive_buffers_with_kernel{ring="1",size="2048"} 13)",
      R"(ringlet_receive_buffer_shortages_total{ring="1",size="2048"} 14)",
      "ringlet_blocking_busy_threads 15", "ringlet_blocking_idle_threads 16",
      "ringlet_blocking_queued_calls 17", "ringlet_blocking_held_back_calls 18",
      "ringlet_blocking_oldest_call_age_seconds 0.25");
  CAPTURE(expected, text);
  CHECK(text.find("\n" + expected + "\n") != std::string::npos);
}
