#include "driver/epoll_set.hpp"

#include "driver/system_call.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>

namespace ringlet::detail {
namespace {

int checked(int outcome) {
  if (outcome < 0) throw std::system_error(from_negated(outcome), "cannot set up epoll");
  return outcome;
}

}  // namespace

epoll_set::epoll_set()
    : epoll_(checked(or_errno(epoll_create1(EPOLL_CLOEXEC)))),
      doorbell_(checked(or_errno(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)))),
      alarm_(checked(or_errno(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)))) {
  // Every write and every expiry is an edge, so neither is ever read.
  checked(watch(doorbell_.get(), EPOLLIN, &doorbell_, false));
  checked(watch(alarm_.get(), EPOLLIN, &alarm_, false));
}

int epoll_set::watch(int descriptor, std::uint32_t events, void* owner, bool known) noexcept {
  epoll_event wanted{.events = events | EPOLLET, .data = {.ptr = owner}};
  return or_errno(
      epoll_ctl(epoll_.get(), known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, descriptor, &wanted));
}

void epoll_set::forget(int descriptor) noexcept {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
}

bool epoll_set::has_events() const noexcept {
  pollfd self{.fd = epoll_.get(), .events = POLLIN, .revents = 0};
  return ::poll(&self, 1, 0) > 0;
}

void epoll_set::wake() noexcept {
  if (!woken_.exchange(true) && asleep_) eventfd_write(doorbell_.get(), 1);
}

std::span<const epoll_event> epoll_set::wait(clock::duration limit,
                                             const std::atomic<bool>& reason) noexcept {
  asleep_ = true;
  const bool sleeps = !woken_ && !reason && limit > clock::duration::zero();
  if (sleeps) ring_by(limit);
  const std::span<const epoll_event> events = fetch(sleeps ? -1 : 0);
  asleep_ = false;
  woken_.exchange(false);  // Acquires the reasons of those whose wake-up this has swallowed.
  return events;
}

void epoll_set::ring_by(clock::duration limit) noexcept {
  // An alarm that is set already may stay: waking early is allowed, and setting one is a call.
  constexpr std::chrono::microseconds slack(2);
  if (limit == clock::duration::max()) return;
  const clock::time_point now = std::chrono::steady_clock::now();
  limit = std::min<clock::duration>(limit, std::chrono::hours(24 * 365));
  if (alarm_at_ <= now + limit + slack) return;
  alarm_at_ = now + limit;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
  const itimerspec once{.it_interval = {},
                        .it_value = {seconds.count(), (limit - seconds).count()}};
  timerfd_settime(alarm_.get(), 0, &once, nullptr);
}

std::span<const epoll_event> epoll_set::fetch(int milliseconds) noexcept {
  const int count =
      epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()), milliseconds);
  std::size_t kept = 0;
  for (const epoll_event& each : std::span(events_).first(std::max(count, 0))) {
    if (each.data.ptr == &alarm_) {
      alarm_at_ = clock::time_point::max();
    } else if (each.data.ptr != &doorbell_) {
      events_[kept++] = each;
    }
  }
  return std::span(events_).first(kept);
}

}  // namespace ringlet::detail
