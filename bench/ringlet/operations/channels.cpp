// Channels, events and semaphores.
#include <ringlet/ringlet.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

using ringlet::make_channel;

task<long> send_ones(ringlet::sender<long> out, long count) {
  for (long i = 0; i < count; ++i) (co_await out.send(1)).value();
  co_return 0;
}

/// For a channel or a broadcast.
task<long> sum_of_next(auto in, long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i) sum += (co_await in.receive()).value();
  co_return sum;
}

/// With room for one item, `select` mostly has to wait.
template <int Capacity>
task<long> selects(long count) {
  auto [left_out, left] = make_channel<long>(Capacity);
  auto [right_out, right] = make_channel<long>(Capacity);
  const auto first = spawn(send_ones(left_out, count / 3));
  const auto second = spawn(send_ones(right_out, count - (count / 3)));
  long sum = 0;
  for (long i = 0; i < count; ++i)
    sum += std::visit([](const auto& item) { return item.value(); },
                      co_await ringlet::select(left.receive(), right.receive()));
  co_return sum;
}

task<long> pipeline(long count) {
  auto [out, in] = make_channel<long>(batch);
  const auto producer = spawn(send_ones(out, count));
  co_return co_await sum_of_next(in, count);
}

task<long> waiting_senders(long count) {
  auto [out, in] = make_channel<long>(1);
  const auto send = [&out = out](long) { return send_ones(out, 1); };
  const auto receive = [&in = in, count]() -> task<long> {
    co_await ringlet::yield();
    co_return co_await sum_of_next(in, count);
  };
  co_return std::get<1>(co_await when_all(sum_of_spawned(count, send), receive()));
}

task<long> hold_permits(ringlet::semaphore& units, long turns) {
  for (long i = 0; i < turns; ++i) {
    const ringlet::permit held = co_await units.acquire();
    co_await ringlet::yield();
  }
  co_return turns;
}

task<long> share_semaphore(long tasks, long count) {
  ringlet::semaphore units(few);
  co_return co_await shared_out(static_cast<int>(tasks), count,
                                [&](long turns) { return hold_permits(units, turns); });
}

task<long> relay(ringlet::event& mine, ringlet::event& theirs, long turns) {
  for (long i = 0; i < turns; ++i) {
    co_await mine.wait();
    mine.reset();
    theirs.set();
  }
  co_return turns;
}

task<long> events(long count) {
  ringlet::event ping;
  ringlet::event pong;
  ping.set();
  co_return std::get<0>(co_await when_all(relay(ping, pong, count), relay(pong, ping, count)));
}

task<long> oneshots(long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i) {
    auto [out, in] = ringlet::make_oneshot<long>();
    out.send(1).value();
    sum += (co_await in.receive()).value();
  }
  co_return sum;
}

task<long> follow(ringlet::watch_receiver<long> in, long last) {
  while ((co_await in.changed()).value() < last) {
  }
  co_return last;
}

/// Spawns the readers, and lets them run before each call of `publish`.
task<long> fan_out(long readers, auto read, long rounds, auto publish) {
  auto sum = spawn(sum_of_spawned(readers, read));
  co_await ringlet::yield();
  for (long round = 1; round <= rounds; ++round) {
    co_await ringlet::yield();
    publish(round);
  }
  co_return co_await sum;
}

task<long> watched(long readers, long values) {
  auto [out, in] = ringlet::make_watch<long>(0);
  return fan_out(
      readers, [in = in, values](long) { return follow(in, values); }, values,
      [out = out](long value) { out.send(value); });
}

/// It keeps every item, so that no reader can lag.
task<long> broadcast(long readers, long items) {
  auto [out, in] = ringlet::make_broadcast<long>(items);
  return fan_out(
      readers, [in = in, items](long) { return sum_of_next(in, items); }, items,
      [out = out](long) { out.send(1).value(); });
}

}  // namespace

workloads channel_workloads() {
  return {
      {"select-ready", selects<batch>},
      {"select-waiting", selects<1>},
      {"semaphore", [](long n) { return share_semaphore(batch, n); }},
      {"event", events},
      {"oneshot", oneshots},
      {"watch", [](long n) { return watched(few, n / few); }},
      {"broadcast-channel", [](long n) { return broadcast(few, n / few); }},
      {"semaphore-waiters", [](long n) { return share_semaphore(n, n); }},
      {"channel-waiters", waiting_senders},
      {"watch-waiters", [](long n) { return watched(n, 1); }},
      {"broadcast-waiters", [](long n) { return broadcast(n, 1); }},
      {"pipelines", [](long n) { return shared_out(batch, n, pipeline); }},
  };
}

}  // namespace bench
