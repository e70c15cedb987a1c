#include "scheduler/timer_wheel.hpp"
#include "support/runtime.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>

using namespace ringlet;

namespace {

struct entry final : detail::job {
  void run() noexcept override { pending = false; }

  detail::timer timer;
  bool pending = false;
};

void fire(detail::job_list due) {
  while (detail::job* next = due.pop()) next->run();
}

/// As many nanoseconds as days.
clock::duration any_magnitude(std::mt19937_64& random, unsigned bits) {
  return clock::duration(random() % (std::uint64_t{1} << (random() % bits)));
}

}  // namespace

TEST_CASE("the timer wheel is never early, and never late by more than a tick", "[once]") {
  constexpr clock::duration tick = 1024ns;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const auto wheel = std::make_unique<detail::timer_wheel>();
    std::array<entry, 64> entries;
    clock::time_point now(any_magnitude(random, 60));
    for (int step = 0; step < 2000; ++step) {
      entry& chosen = entries[random() % entries.size()];
      if (chosen.pending) wheel->remove(chosen.timer);
      chosen.pending = true;
      chosen.timer.due = &chosen;
      chosen.timer.deadline =
          step % 50 == 0 ? clock::time_point::max() : now + any_magnitude(random, 50) - 2us;
      wheel->add(chosen.timer);

      const clock::time_point next = std::max(now, wheel->next_deadline());
      REQUIRE(std::ranges::none_of(entries, [&](const entry& each) {
        return each.pending && std::max(now, each.timer.deadline) < next - tick;
      }));
      now = step % 3 == 0 && next < now + 100h ? next : now + any_magnitude(random, 40);
      fire(wheel->expire(now));
      REQUIRE(std::ranges::all_of(entries, [&](const entry& each) {
        return each.pending ? each.timer.deadline > now - tick : each.timer.deadline <= now;
      }));
    }
  }
}

TEST_CASE("a delay saturates instead of overflowing", "[once]") {
  using seconds = std::chrono::duration<double>;
  CHECK(delay(std::chrono::hours::max()).from_now() == clock::time_point::max());
  CHECK(delay(seconds(std::numeric_limits<double>::infinity())).length() == clock::duration::max());
  CHECK(delay(std::chrono::hours::min()).length() == 0s);
  CHECK(delay(seconds(0.25)).length() == 250ms);
}

TEST_CASE("no sleep ends early") {
  std::atomic<int> early = 0;
  const auto sleeper = [&](clock::duration length) -> task<> {
    const clock::time_point began = clock::now();
    co_await sleep_for(length);
    early += clock::now() - began < length;
    co_await sleep_until(began + 2 * length);
    early += clock::now() - began < 2 * length;
  };
  test::run(with_group([&](task_group& group) -> task<> {
    for (int i = 0; i < 10'000; ++i) group.spawn(sleeper(i * 1us));
    co_return;
  }));
  CHECK(early == 0);
}

TEST_CASE("a short sleep wakes a worker that waits for a long one") {
  runtime rt(test::options());
  const auto long_sleep = rt.spawn(sleep_for(1h));
  for (int i = 0; i < 100; ++i) rt.block_on(sleep_for(50us));
  CHECK_FALSE(long_sleep.is_finished());
}
