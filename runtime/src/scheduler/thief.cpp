#include "scheduler/thief.hpp"

#include "core/backoff.hpp"
#include "core/process_barrier.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/worker.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace ringlet::detail {
namespace {

using namespace std::chrono_literals;

constexpr clock::duration shortest_rest = 10us;
constexpr clock::duration longest_rest = 1ms;

/// The victim waits while the thief walks its queue.
constexpr std::size_t most_jobs_at_once = 64;

}  // namespace

bool thief::sees_work() const noexcept {
  const scheduler& all = self_.scheduler_;
  for (unsigned i = 1; i < all.size(); ++i) {
    const worker& victim = all.worker_at(self_.index_ + i);
    if (victim.parker_.is_awake() && victim.has_stealable_work()) return true;
  }
  return false;
}

thief::loot thief::steal() noexcept {
  const scheduler& all = self_.scheduler_;
  for (unsigned tried = 0; tried < all.size(); ++tried) {
    worker& victim = all.worker_at(self_.index_ + ++last_victim_);
    if (&victim == &self_ || !victim.parker_.is_awake()) continue;

    loot taken;
    if (victim.paused_.size_hint() > 0) taken.paused = victim.paused_.take(1);
    if (taken.empty()) taken.child = steal_child(victim);
    if (taken.empty() && is_backed_up(victim))
      taken.woken =
          victim.ready_.take(std::min((victim.ready_.size_hint() / 2) + 1, most_jobs_at_once));
    if (!taken.empty()) return taken;
  }
  return {};
}

thief::loot thief::take_all(worker& stuck) noexcept {
  rest_ = {};
  rests_until_ = {};
  return {.woken = stuck.ready_.take(SIZE_MAX),
          .paused = stuck.paused_.take(SIZE_MAX),
          .child = steal_child(stuck)};
}

fork_deque::stolen thief::steal_child(worker& victim) noexcept {
  fork_deque* forks = victim.forks_.load(std::memory_order_acquire);
  while (forks && !forks->looks_empty()) {
    if (forks->is_contended() || reserve_process_barrier()) return forks->steal();
    relax();
  }
  return {};
}

bool thief::is_backed_up(const worker& victim) noexcept {
  // Watch how fast its queue moves. The victim does not time its jobs, and may be inside a long
  // one.
  constexpr clock::duration glance = 2us;
  const clock::time_point began = clock::now();
  const std::uint64_t jobs_before = victim.jobs_run_.read();
  for (clock::time_point next_look = began + glance; victim.ready_.size_hint() > 0;
       next_look += glance) {
    while (clock::now() < next_look) relax();
    const auto jobs = static_cast<clock::rep>(victim.jobs_run_.read() - jobs_before);
    const auto waiting = static_cast<clock::rep>(victim.ready_.size_hint());
    const clock::duration watched = next_look - began;
    if (jobs > 1) return waiting * watched / jobs > worker::backed_up_after;
    if (watched >= worker::backed_up_after / 2) return true;
  }
  return false;
}

void thief::came_in_vain(clock::time_point now) noexcept {
  rest_ = std::clamp(2 * rest_, shortest_rest, longest_rest);
  rests_until_ = now + rest_;
}

void thief::judge(const loot& taken, clock::time_point began, clock::time_point ended) noexcept {
  // Woken tasks that wait again at once probably wait for something that their old worker uses.
  const clock::duration least = taken.child.task ? worthwhile : worker::backed_up_after / 3;
  if (taken.paused.empty() && ended - began < least) {
    came_in_vain(ended);
  } else {
    rest_ = {};
    rests_until_ = {};
  }
}

}  // namespace ringlet::detail
