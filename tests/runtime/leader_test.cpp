#include "scheduler/scheduler.hpp"
#include "support/runtime.hpp"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

using namespace ringlet;
using namespace ringlet::detail;

namespace {

struct observations {
  std::atomic<int> overlaps = 0;
  std::atomic<int> timed_sleeps = 0;
  std::mutex mutex;
  std::set<pid_t> leaders;
};

/// Passes everything on, and watches the two calls that only a leader may make.
class watched_driver final : public driver {
 public:
  watched_driver(std::unique_ptr<driver> real, observations& seen)
      : real_(std::move(real)), seen_(seen) {}

  void wait(clock::duration limit) noexcept override {
    seen_.timed_sleeps += limit > 0s && limit < clock::duration::max();
    enter();
    real_->wait(limit);
    --inside_;
  }
  std::size_t collect() noexcept override {
    enter();
    const std::size_t count = real_->collect();
    --inside_;
    return count;
  }

  void start(const request& what, io_target& to) noexcept override { real_->start(what, to); }
  void cancel(request_kind what, int descriptor, io_target& to) noexcept override {
    real_->cancel(what, descriptor, to);
  }
  void cancel_all() noexcept override { real_->cancel_all(); }
  void submit() noexcept override { real_->submit(); }
  void wake() noexcept override { real_->wake(); }
  bool has_unsubmitted() const noexcept override { return real_->has_unsubmitted(); }
  bool has_news() const noexcept override { return real_->has_news(); }
  bool has_deferred_news() const noexcept override { return real_->has_deferred_news(); }
  bool is_idle() const noexcept override { return real_->is_idle(); }
  bool handles_files() const noexcept override { return real_->handles_files(); }

 private:
  void enter() {
    seen_.overlaps += ++inside_ > 1;
    const std::scoped_lock guard(seen_.mutex);
    seen_.leaders.insert(gettid());
  }

  std::unique_ptr<driver> real_;
  observations& seen_;
  std::atomic<int> inside_ = 0;
};

class watched_host final : public real_host {
 public:
  std::unique_ptr<driver> make_driver(const driver_options& options) override {
    ++rings;
    return std::make_unique<watched_driver>(real_host::make_driver(options), seen);
  }

  unsigned rings = 0;
  observations seen;
};

task<> tick_for_ever() {
  for (;;) co_await sleep_for(200us);
}

}  // namespace

TEST_CASE("one thread leads a ring at a time, and every thread gets turns") {
  const runtime_options options = test::options();
  const bool shared = options.mode == scheduling::leader_followers;
  watched_host machine;
  scheduler workers(options, machine);
  CHECK(machine.rings == (shared ? options.leaders : options.threads));

  // One task for each ring: whatever turns the other workers get come from rotation.
  for (unsigned i = 0; i < machine.rings; ++i) {
    auto* ticker = make_spawned(priority::normal, tick_for_ever());
    ticker->launch_on(workers);
    ticker->abandon();
  }
  const auto has_led = [](const auto& each) { return each->metrics().turns_as_leader >= 20; };
  test::block_until([&] { return !shared || std::ranges::all_of(workers.workers(), has_led); });
  test::block_until([&] { return std::ranges::any_of(workers.workers(), has_led); });

  workers.cancel_tasks();
  workers.wait_for_tasks(clock::duration::max());
  workers.stop();
  CHECK(machine.seen.overlaps == 0);
  if (shared) CHECK(machine.seen.leaders.size() == options.threads);
}

TEST_CASE("followers get the lead in order, when the leader hands it over", "[once]") {
  const auto ring = host::real().make_driver({io_driver::io_uring, 8, 2, true, true});
  parker first(*ring);
  parker second(*ring);
  parker third(*ring);
  leadership lead;
  for (parker* each : {&first, &second, &third}) {
    each->announce_idle();
    CHECK(lead.lead_or_follow(*each) == (each == &first));
  }

  lead.hand_over();
  CHECK(second.was_woken());
  CHECK_FALSE(third.was_woken());
  CHECK_FALSE(lead.try_lead(first));
  CHECK(lead.stop_following(second));

  // Handing over after handling: nobody is woken in between.
  lead.vacate();
  CHECK_FALSE(third.was_woken());
  lead.fill_vacancy();
  CHECK(third.was_woken());
  CHECK(lead.stop_following(third));
}

TEST_CASE("a leader wakes the next one while handlers are slow, and once a term", "[once]") {
  using wake = rotation_policy::wake;
  rotation_policy policy(hand_over::adaptive);
  const clock::time_point start(1s);
  const auto batches_until_hand_over = [&](clock::time_point now) {
    unsigned batches = 1;
    while (policy.choose(true, now) == wake::nobody) ++batches;
    return batches;
  };
  policy.handled(1, start - 10us, start);
  policy.handled(1000, start - 250us, start);
  CHECK(batches_until_hand_over(start) == rotation_policy::longest_term);

  policy.handled(1, start - 1ms, start);
  CHECK(batches_until_hand_over(start + 7ms) == 1);
  CHECK(batches_until_hand_over(start + 9ms) == rotation_policy::longest_term);

  CHECK(rotation_policy(hand_over::before_handling).choose(true, start) == wake::now);
  CHECK(rotation_policy(hand_over::after_handling).choose(true, start) == wake::after_batch);
}

TEST_CASE("a worker does not sleep on a timer that came due while it computed") {
  watched_host machine;
  scheduler workers(test::options(1), machine);
  const clock::time_point deadline = clock::now() + 20ms;
  const auto use_up_the_slice = []() -> task<> {
    std::this_thread::sleep_for(1ms);
    co_await test::fib(5);
  };
  const auto compute_past_the_deadline = [&]() -> task<> {
    latch open(0);
    for (int i = 0; i < 300; ++i) co_await open.wait();  // Now it seldom looks at the clock.
    std::this_thread::sleep_until(deadline + 1ms);
    machine.seen.timed_sleeps = 0;
  };
  auto* all = make_spawned(priority::normal, when_all(sleep_until(deadline), use_up_the_slice,
                                                      compute_past_the_deadline));
  all->launch_on(workers);
  join_handle(*all).get();
  CHECK(machine.seen.timed_sleeps == 0);
}
