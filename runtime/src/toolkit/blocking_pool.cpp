#include "toolkit/blocking_pool.hpp"

#include "scheduler/futex.hpp"

#include <fmt/format.h>

#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

namespace ringlet::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

}  // namespace

blocking_pool::blocking_pool(const blocking_options& options, host& machine)
    : options_(options), machine_(machine), cores_(core_mask::of_this_thread()) {}

bool blocking_pool::submit(blocking_job& job) noexcept {
  job.submitted_ = clock::now();
  lock_.lock();
  const bool has_room = queued_count_.load(relaxed) < options_.queue_limit;
  const bool accepted = has_room || job.policy_ == blocking_job::when_full::wait;
  if (has_room) {
    enqueue(job);
  } else if (accepted) {
    job.stage_ = blocking_job::stage::held_back;
    held_back_.push_back(job);
    ++held_back_count_;
  } else {
    job.stage_ = blocking_job::stage::refused;
  }
  summon_and_unlock();
  return accepted;
}

void blocking_pool::enqueue(blocking_job& job) noexcept {
  job.stage_ = blocking_job::stage::queued;
  queued_.push_back(job);
  queued_count_.store(queued_count_.load(relaxed) + 1, relaxed);
}

void blocking_pool::dequeue(blocking_job& job) noexcept {
  queued_.remove(job);
  queued_count_.store(queued_count_.load(relaxed) - 1, relaxed);
  if (blocking_job* admitted = held_back_.pop_front()) {
    --held_back_count_;
    enqueue(*admitted);
  }
}

void blocking_pool::drop_unless_started(blocking_job& job) noexcept {
  {
    const spin_guard guard(lock_);
    if (job.stage_ == blocking_job::stage::held_back) {
      held_back_.remove(job);
      --held_back_count_;
    } else if (job.stage_ == blocking_job::stage::queued && !draining_) {
      dequeue(job);
    } else {
      return;
    }
    job.stage_ = blocking_job::stage::dropped;
  }
  job.wake();
}

std::atomic<std::uint32_t>& blocking_pool::summon(sleeper& chosen) noexcept {
  ++searchers_;
  sleepers_.remove(chosen);
  chosen.summoned.store(1, relaxed);
  return chosen.summoned;
}

void blocking_pool::summon_and_unlock() noexcept {
  const bool wanted = !queued_.empty() && searchers_ == 0;
  // The one that slept least, so that the others reach their timeout.
  if (sleeper* chosen = wanted ? sleepers_.back() : nullptr) {
    std::atomic<std::uint32_t>& word = summon(*chosen);
    lock_.unlock();
    futex_wake(word);  // If the sleeper has left meanwhile, it is a spurious wake-up at worst.
  } else if (wanted && threads_ < options_.max_threads) {
    ++searchers_;
    ++threads_;
    lock_.unlock();
    if (const int error = machine_.start_thread(*this)) fail_to_start(error);
  } else {
    lock_.unlock();
  }
}

void blocking_pool::fail_to_start(int error) noexcept {
  intrusive_list<blocking_job> failed;
  {
    const spin_guard guard(lock_);
    --searchers_;
    // Jobs that came meanwhile counted on this thread. They wait for another, if there is one.
    if (sleeper* passed_over = sleepers_.back()) futex_wake(summon(*passed_over));
    if (--threads_ > 0) return;
    while (blocking_job* job = queued_.front()) {
      dequeue(*job);
      job->stage_ = blocking_job::stage::over;
      failed.push_back(*job);
    }
  }
  while (blocking_job* job = failed.pop_front()) {
    job->exception_ = std::make_exception_ptr(std::system_error(
        error, std::system_category(), "cannot start a thread for blocking calls"));
    job->wake();
  }
}

void blocking_pool::run() noexcept {
  pthread_setname_np(pthread_self(), "ringlet-block");
  std::ignore = cores_.apply_to(pthread_self());  // The cpuset may have shrunk since.
  lock_.lock();
  for (;;) {
    if (queued_.empty()) {
      const clock::time_point idle_since = clock::now();
      if (searchers_ == 1 && spin_.should_spin()) spin();
      if (queued_.empty() && !sleep()) break;
      if (!queued_.empty()) spin_.waited(queued_.front()->submitted_ - idle_since);
    } else {
      run_first_job();
    }
  }
  --threads_;
  const std::optional<pthread_t> predecessor = std::exchange(last_to_end_, pthread_self());
  lock_.unlock();
  if (predecessor) pthread_join(*predecessor, nullptr);
}

void blocking_pool::run_one_piece() noexcept {
  lock_.lock();
  if (!queued_.empty()) run_first_job();
  --searchers_;
  --threads_;
  summon_and_unlock();
}

void blocking_pool::run_first_job() noexcept {
  blocking_job& job = *queued_.front();
  dequeue(job);
  job.stage_ = blocking_job::stage::running;
  running_.push_back(job);
  ++busy_;
  --searchers_;
  summon_and_unlock();
  try {
    job.call();
  } catch (...) {
    job.exception_ = std::current_exception();
  }
  lock_.lock();
  running_.remove(job);
  job.stage_ = blocking_job::stage::over;
  --busy_;
  ++searchers_;
  lock_.unlock();
  job.wake();
  lock_.lock();
}

void blocking_pool::spin() noexcept {
  lock_.unlock();
  const clock::time_point give_up = clock::now() + spin_policy::longest_spin;
  // The worker that is about to submit may need this very core.
  while (queued_count_.load(relaxed) == 0 && clock::now() < give_up) std::this_thread::yield();
  lock_.lock();
}

bool blocking_pool::sleep() noexcept {
  --searchers_;
  if (stopping_) return false;
  sleeper self;
  sleepers_.push_back(self);
  lock_.unlock();
  const clock::time_point deadline = options_.idle_timeout.from_now();
  for (clock::time_point now = clock::now(); !self.summoned.load(relaxed) && now < deadline;
       now = clock::now())
    futex_wait(self.summoned, 0U, deadline - now);
  lock_.lock();
  if (!self.is_linked()) return true;
  sleepers_.remove(self);
  return false;
}

void blocking_pool::begin_drain() noexcept {
  const spin_guard guard(lock_);
  draining_ = true;
}

void blocking_pool::stop() noexcept {
  lock_.lock();
  stopping_ = true;
  while (sleeper* each = sleepers_.front()) futex_wake(summon(*each));
  while (threads_ > 0) {
    lock_.unlock();
    std::this_thread::yield();
    lock_.lock();
  }
  const std::optional<pthread_t> last = std::exchange(last_to_end_, std::nullopt);
  lock_.unlock();
  if (last) pthread_join(*last, nullptr);
}

blocking_call_info blocking_pool::describe(const blocking_job& job) const {
  const std::string place = fmt::format("{}:{}", job.origin_.file_name(), job.origin_.line());
  return {.name = job.name_.empty() ? place : fmt::format("{} ({})", job.name_, place),
          .age = machine_.now() - job.submitted_};
}

blocking_metrics blocking_pool::metrics() const {
  const spin_guard guard(lock_);
  const blocking_job* oldest = running_.empty() ? queued_.front() : running_.front();
  return {.busy = busy_,
          .idle = threads_ - busy_,
          .queued = queued_count_.load(relaxed),
          .held_back = held_back_count_,
          .oldest = oldest ? std::optional(describe(*oldest)) : std::nullopt};
}

std::vector<blocking_call_info> blocking_pool::running_calls(std::size_t most) const {
  std::vector<blocking_call_info> calls;
  const spin_guard guard(lock_);
  running_.for_each([&](const blocking_job& job) {
    if (calls.size() < most) calls.push_back(describe(job));
  });
  return calls;
}

}  // namespace ringlet::detail
