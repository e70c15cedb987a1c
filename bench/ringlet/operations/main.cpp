// Runs one workload of the `operations` and `growth` benchmarks.
#include "../parse_mode.hpp"
#include "common/posix.hpp"
#include "workloads.hpp"

#include <ringlet/channel.hpp>

namespace bench {
namespace {

using ringlet::runtime;

long block_on(runtime& workers, long count) {
  long done = 0;
  for (long i = 0; i < count; ++i) done += workers.block_on(one());
  return done;
}

long foreign_spawn(runtime& workers, long count) {
  std::vector<ringlet::join_handle<long>> handles;
  handles.reserve(count);
  for (long i = 0; i < count; ++i) handles.push_back(workers.spawn(one()));
  long done = 0;
  for (auto& each : handles) done += each.get();
  return done;
}

task<long> sum_all(ringlet::receiver<long> in) {
  long sum = 0;
  while (const auto item = co_await in.receive()) sum += *item;
  co_return sum;
}

long foreign_send(runtime& workers, long count) {
  auto [out, in] = ringlet::make_channel<long>(batch);
  auto sum = workers.spawn(sum_all(std::move(in)));
  for (long i = 0; i < count; ++i) out.send(1).get().value();
  out.close();
  return sum.get();
}

long start_and_stop(const ringlet::runtime_options& options, long count) {
  long done = 0;
  for (long i = 0; i < count; ++i) done += runtime(options).block_on(one());
  return done;
}

workloads all_workloads() {
  workloads all = task_workloads();
  all.merge(channel_workloads());
  all.merge(socket_workloads());
  all.merge(system_workloads());
  all.merge(tls_workloads());
  all.merge(http_workloads());
  all.merge(gossip_workloads());
  return all;
}

void run(const request& asked) {
  raise_descriptor_limit();
  const ringlet::runtime_options options{.threads = static_cast<unsigned>(asked.threads),
                                         .mode = parse_mode(asked.mode),
                                         .stall_threshold = std::chrono::seconds(timeout_seconds)};
  const long count = asked.count;
  if (asked.workload == "start-stop") {
    measure_cost(count, [&] { return start_and_stop(options, count); });
    return;
  }
  const std::map<std::string_view, long (*)(runtime&, long)> from_outside = {
      {"block-on", block_on}, {"foreign-spawn", foreign_spawn}, {"foreign-send", foreign_send}};
  runtime workers(options);
  if (const auto found = from_outside.find(asked.workload); found != from_outside.end()) {
    measure_cost(count, [&] { return found->second(workers, count); });
  } else {
    const auto start = find_workload(all_workloads(), asked);
    measure_cost(count, [&] { return workers.block_on(start(count)); });
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::workload_main(argc, argv, bench::run); }
