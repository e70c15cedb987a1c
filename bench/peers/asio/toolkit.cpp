// The task, channel and mutex workloads with Asio's coroutines, on one shared io_context.

#include <atomic>
#include <chrono>
#include <deque>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

// After <utility>, which Asio 1.22 uses without including it.
#include <asio.hpp>
#include <asio/experimental/basic_channel.hpp>
#include <asio/experimental/basic_concurrent_channel.hpp>
#include <asio/experimental/channel_traits.hpp>

#include "common/workload.hpp"

namespace {

// Naming the executor avoids the type erasure of `any_io_executor`.
using executor = asio::io_context::executor_type;
using task = asio::awaitable<long, executor>;
using timer = asio::basic_waitable_timer<std::chrono::steady_clock,
                                         asio::wait_traits<std::chrono::steady_clock>, executor>;
using traits = asio::experimental::channel_traits<>;
using message = void(asio::error_code, long);

constexpr asio::use_awaitable_t<executor> awaited;

/// A program with one thread can turn off all of Asio's locking.
struct one_thread {
  using channel = asio::experimental::basic_channel<executor, traits, message>;
  using counter = long;
  static constexpr int hint = ASIO_CONCURRENCY_HINT_UNSAFE;
};

struct many_threads {
  using channel = asio::experimental::basic_concurrent_channel<executor, traits, message>;
  using counter = std::atomic<long>;
  static constexpr int hint = ASIO_CONCURRENCY_HINT_SAFE;
};

// An asynchronous operation always goes through the scheduler, so each is tried directly first.
bool try_send(auto& channel, long item) { return channel.try_send(asio::error_code(), item); }

bool try_receive(auto& channel, long& item) {
  return channel.try_receive([&item](asio::error_code, long received) { item = received; });
}

auto send(auto& channel, long item) {
  return channel.async_send(asio::error_code(), item, awaited);
}

task identity(long number) { co_return number; }

task send_all(auto& channel, bench::slice items) {
  for (long item = items.begin; item < items.end; ++item)
    if (!try_send(channel, item)) co_await send(channel, item);
  co_return 0;
}

task sum_received(auto& channel, long items) {
  long sum = 0;
  for (long i = 0; i < items; ++i) {
    long item = 0;
    if (!try_receive(channel, item)) item = co_await channel.async_receive(awaited);
    sum += item;
  }
  co_return sum;
}

task ping(auto& out, auto& back, long trips) {
  long ball = 0;
  for (long i = 0; i < trips; ++i) {
    if (!try_send(out, ball)) co_await send(out, ball);
    if (!try_receive(back, ball)) ball = co_await back.async_receive(awaited);
  }
  co_return ball;
}

task pong(auto& in, auto& back, long trips) {
  for (long i = 0; i < trips; ++i) {
    long ball = 0;
    if (!try_receive(in, ball)) ball = co_await in.async_receive(awaited);
    if (!try_send(back, ball + 1)) co_await send(back, ball + 1);
  }
  co_return 0;
}

task wait_until_closed(auto& event, auto& waiting) {
  ++waiting;
  asio::error_code closed;
  co_await event.async_receive(asio::redirect_error(awaited, closed));
  co_return 1;
}

template <class Threading>
class workloads {
 public:
  explicit workloads(const bench::request& asked) : asked_(asked), count_(asked.count) {
    if (asked.threads == 1) return;  // Without locks, only the caller may touch the context.
    executor_.on_work_started();     // Keeps the pool alive between runs.
    for (int i = 0; i < asked.threads; ++i) pool_.emplace_back([this] { context_.run(); });
  }
  workloads(const workloads&) = delete;
  workloads& operator=(const workloads&) = delete;
  ~workloads() { context_.stop(); }

  /// Runs the workload once, and returns its checksum.
  long run() {
    unfinished_ = 1;  // The root counts until it joins.
    sum_ = 0;
    auto checksum = asio::co_spawn(executor_, root(), asio::use_future);
    if (pool_.empty()) {
      context_.restart();
      context_.run();
    }
    return checksum.get();
  }

  long parked_growth() const { return parked_growth_; }

 private:
  using channel = Threading::channel;
  using counter = Threading::counter;

  task root() {
    const std::string& name = asked_.workload;
    if (name == "spawn-bulk") return spawn_bulk();
    if (name == "spawn-one") return spawn_one();
    if (name == "yield") return yield_in_turn();
    if (name == "channel-1-1") return pass_items(1);
    if (name == "channel-4-4") return pass_items(4);
    if (name == "ping-pong") return ping_pong();
    if (name == "timeout") return timeouts();
    if (name == "mutex-free") return share_mutex(1, false);
    if (name == "mutex-contended") return share_mutex(bench::locking_tasks, false);
    if (name == "mutex-held") return share_mutex(bench::locking_tasks, true);
    if (name == "parked") return park();
    throw std::invalid_argument("unknown workload '" + name + "'");
  }

  // A channel wakes a task before it unlocks itself, so it must outlive the threads.
  channel& make_channel(int capacity) { return channels_.emplace_back(executor_, capacity); }

  // Asio has no join handles, so completion handlers count down.
  void spawn(task child) {
    ++unfinished_;
    asio::co_spawn(executor_, std::move(child),
                   [this](const std::exception_ptr& error, long result) {
                     if (error) std::rethrow_exception(error);
                     sum_ += result;
                     if (--unfinished_ == 0) try_send(finished_, 0);
                   });
  }

  /// The sum of the results of all that was spawned.
  task join() {
    if (--unfinished_ != 0) co_await finished_.async_receive(awaited);
    co_return sum_;
  }

  auto yield() { return asio::post(executor_, awaited); }

  // `co_spawn` runs a task in place until it first suspends, which would hold up the next.
  task once_scheduled(task work) {
    co_await yield();
    co_return co_await std::move(work);
  }

  task spawn_bulk() {
    for (long i = 0; i < count_; ++i) spawn(identity(i));
    co_return co_await join();
  }

  task spawn_one() {
    long sum = 0;
    for (long i = 0; i < count_; ++i)
      sum += co_await asio::co_spawn(executor_, identity(i), awaited);
    co_return sum;
  }

  task yield_times(long times) {
    long done = 0;
    for (; done < times; ++done) co_await yield();
    co_return done;
  }

  task yield_in_turn() {
    for (int i = 0; i < bench::yielding_tasks; ++i)
      spawn(yield_times(bench::share(count_, i, bench::yielding_tasks).size()));
    co_return co_await join();
  }

  task pass_items(int pairs) {
    channel& items = make_channel(bench::channel_capacity);
    for (int i = 0; i < pairs; ++i) {
      const bench::slice part = bench::share(count_, i, pairs);
      spawn(sum_received(items, part.size()));
      spawn(once_scheduled(send_all(items, part)));
    }
    co_return co_await join();
  }

  task ping_pong() {
    channel& out = make_channel(1);
    channel& back = make_channel(1);
    spawn(pong(out, back, count_));
    spawn(ping(out, back, count_));
    co_return co_await join();
  }

  // A watchdog's callback costs far less than a race with `operator||`, which spawns both sides.
  task timeouts() {
    constexpr std::chrono::seconds limit(bench::timeout_seconds);
    // Arming the earliest timer takes a system call. A busy program has an earlier one.
    timer earlier(executor_, limit);
    earlier.async_wait(asio::detached);

    timer watchdog(executor_);
    long in_time = 0;
    for (long i = 0; i < count_; ++i) {
      watchdog.expires_after(limit);
      watchdog.async_wait([](asio::error_code) {});
      co_await yield();
      in_time += static_cast<long>(watchdog.cancel());
    }
    co_return in_time;
  }

  // Asio has no mutex. Whoever fills a channel of one slot holds the lock.
  task take_turns(channel& mutex, long& guarded, long turns, bool yielding) {
    for (long i = 0; i < turns; ++i) {
      if (!try_send(mutex, 0)) co_await send(mutex, 0);
      const long before = guarded;
      if (yielding) co_await yield();
      guarded = before + 1;
      mutex.try_receive([](asio::error_code, long) {});
    }
    co_return 0;
  }

  task share_mutex(int tasks, bool yielding) {
    channel& mutex = make_channel(1);
    long guarded = 0;
    for (int i = 0; i < tasks; ++i)
      spawn(once_scheduled(
          take_turns(mutex, guarded, bench::share(count_, i, tasks).size(), yielding)));
    co_await join();
    co_return guarded;
  }

  task park() {
    channel& event = make_channel(0);
    counter waiting = 0;
    const long before = bench::resident_bytes();
    for (long i = 0; i < count_; ++i) spawn(wait_until_closed(event, waiting));
    while (waiting < count_) co_await yield();
    parked_growth_ = bench::resident_bytes() - before;
    event.close();
    co_return co_await join();
  }

  const bench::request& asked_;
  long count_;
  asio::io_context context_{Threading::hint};
  executor executor_ = context_.get_executor();
  counter unfinished_ = 0;
  counter sum_ = 0;
  std::deque<channel> channels_;
  channel& finished_ = make_channel(1);
  long parked_growth_ = 0;
  std::vector<std::jthread> pool_;
};

template <class Threading>
void run(const bench::request& asked) {
  workloads<Threading> chosen(asked);
  if (asked.workload == "parked") {
    const long woken = chosen.run();
    bench::report_parked(asked, {.growth = chosen.parked_growth(), .woken = woken});
  } else {
    bench::measure(asked, [&] { return chosen.run(); });
  }
}

}  // namespace

int main(int argc, char** argv) {
  return bench::workload_main(argc, argv, [](const bench::request& asked) {
    if (asked.threads == 1)
      run<one_thread>(asked);
    else
      run<many_threads>(asked);
  });
}
