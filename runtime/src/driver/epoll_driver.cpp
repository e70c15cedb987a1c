// Carries out requests by calls that do not block, and asks epoll when to try again.
#include "driver/epoll_driver.hpp"

#include <ringlet/detail/intrusive_list.hpp>
#include <ringlet/detail/spin_lock.hpp>

#include "core/backoff.hpp"
#include "driver/buffer_pool.hpp"
#include "driver/direct_send.hpp"
#include "driver/epoll_set.hpp"
#include "driver/system_call.hpp"

#include <sys/socket.h>

#include <unordered_map>
#include <utility>
#include <vector>

namespace ringlet::detail {
namespace {

/// After one of these, a short read does not mean that nothing is left.
constexpr std::uint32_t unusual_events = EPOLLRDHUP | EPOLLPRI | EPOLLHUP | EPOLLERR;

constexpr std::uint32_t input_events = EPOLLIN | EPOLLRDHUP | EPOLLPRI;

/// One direction of a descriptor.
struct lane {
  io_target* target = nullptr;  ///< Null without a request.
  request what{};
  std::size_t received = 0;

  /// False only while an edge is sure to come, or the descriptor has yet to be registered.
  bool ready = false;
  bool wants_fresh_edge = false;
};

/// The requests on one descriptor number. It is registered only while it has one, since it may be
/// closed, or move to another driver, as soon as it has none.
struct watch : list_node<watch> {
  lane& lane_for(request_kind kind) noexcept { return is_output(kind) ? out : in; }

  spin_lock lock;  ///< Guards all but the list node, and is held during the calls.
  int descriptor = -1;
  std::uint32_t registered = 0;      ///< Its events.
  bool reads_until_refused = false;  ///< A Unix socket also stops where descriptors were passed.
  lane in, out;
};

/// `lock_` is taken inside a watch's lock, and guards the containers, the pools and `in_flight_`.
/// `polling_` is held by the one thread that takes events from `set_`.
class epoll_driver final : public driver {
 public:
  explicit epoll_driver(const driver_options& options)
      : small_(buffer_pool::create(small_buffer_size, options.receive_buffers)),
        large_(buffer_pool::create(large_buffer_size, options.large_buffers())) {}

  void start(const request& what, io_target& target) noexcept override;
  void cancel(request_kind what, int descriptor, io_target& target) noexcept override;
  void cancel_all() noexcept override;
  void submit() noexcept override;
  void wait(clock::duration limit) noexcept override;
  void wake() noexcept override { set_.wake(); }
  std::size_t collect() noexcept override;

  bool has_unsubmitted() const noexcept override { return has_untried_.load(relaxed); }
  bool has_news() const noexcept override { return has_finished_ || set_.has_events(); }
  bool has_deferred_news() const noexcept override { return false; }
  bool is_idle() const noexcept override {
    const spin_guard guard(lock_);
    return in_flight_ == 0;
  }
  bool handles_files() const noexcept override { return false; }

  std::vector<buffer_pool_metrics> buffer_pools() const override {
    const spin_guard guard(lock_);
    return {small_->metrics(), large_->metrics()};
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  struct delivery {
    io_target* target;
    completion news;
  };

  watch& watch_of(int descriptor) noexcept;
  void try_new_requests() noexcept;
  void handle_and_stop_polling(std::span<const epoll_event> events) noexcept;

  // Under the watch's lock.
  void on_event(watch& socket, std::uint32_t events) noexcept;
  void advance(watch& socket, lane& way) noexcept;
  void receive(watch& socket, lane& way) noexcept;
  void complete(watch& socket, lane& way, completion news) noexcept;

  epoll_set set_;
  std::atomic<bool> polling_{false};
  bool skipped_poll_ = false;        ///< The leader's.
  std::vector<delivery> collected_;  ///< The leader's.

  mutable spin_lock lock_;
  buffer_pool::handle small_, large_;
  std::unordered_map<int, watch> watches_;  ///< None is ever removed.
  intrusive_list<watch> untried_;
  std::vector<delivery> finished_;
  std::size_t in_flight_ = 0;
  std::atomic<bool> has_untried_{false};
  std::atomic<bool> has_finished_{false};
};

watch& epoll_driver::watch_of(int descriptor) noexcept {
  const spin_guard guard(lock_);
  return watches_[descriptor];
}

void epoll_driver::start(const request& what, io_target& target) noexcept {
  watch& socket = watch_of(what.descriptor);
  const spin_guard held(socket.lock);
  if (!socket.registered) {
    socket.descriptor = what.descriptor;
    socket.reads_until_refused = !what.is_tcp;
  }
  lane& way = socket.lane_for(what.kind);
  const bool knows_better = socket.registered && !is_output(what.kind);
  way = {.target = &target,
         .what = what,
         .ready = !is_poll(what.kind) && (knows_better ? way.ready : what.likely_ready),
         .wants_fresh_edge = is_poll(what.kind)};

  const spin_guard guard(lock_);
  ++in_flight_;
  if (!socket.is_linked()) untried_.push_back(socket);
  has_untried_.store(true, relaxed);
}

void epoll_driver::cancel(request_kind what, int descriptor, io_target& target) noexcept {
  watch& socket = watch_of(descriptor);
  const spin_guard held(socket.lock);
  if (lane& way = socket.lane_for(what); way.target == &target)
    complete(socket, way, {.result = -ECANCELED, .data = {}});
}

void epoll_driver::cancel_all() noexcept {
  std::vector<watch*> all;
  {
    const spin_guard guard(lock_);
    for (auto& [descriptor, socket] : watches_) all.push_back(&socket);
  }
  for (watch* socket : all) {
    const spin_guard held(socket->lock);
    for (lane* way : {&socket->in, &socket->out})
      if (way->target) complete(*socket, *way, {.result = -ECANCELED, .data = {}});
  }
}

void epoll_driver::complete(watch& socket, lane& way, completion news) noexcept {
  io_target* target = news.last ? std::exchange(way.target, nullptr) : way.target;
  if (!socket.in.target && !socket.out.target && std::exchange(socket.registered, 0))
    set_.forget(socket.descriptor);
  {
    const spin_guard guard(lock_);
    finished_.push_back({target, std::move(news)});
    if (has_finished_.load(relaxed)) return;
    has_finished_ = true;
  }
  set_.wake_if_asleep();
}

void epoll_driver::receive(watch& socket, lane& way) noexcept {
  const bool small = way.what.kind == request_kind::receive_small;
  buffer_pool& pool = small ? *small_ : *large_;
  lock_.lock();
  buffer_ptr data(pool.take());
  lock_.unlock();
  if (!data) {
    char next = 0;
    const int peeked = or_errno(recv(socket.descriptor, &next, 1, MSG_DONTWAIT | MSG_PEEK));
    if (peeked > 0) {
      const spin_guard guard(lock_);
      pool.count_shortage();
    }
    way.ready = peeked != -EAGAIN;
    if (way.ready)
      complete(socket, way,
               {.result = peeked > 0 ? -ENOBUFS : peeked, .data = {}, .more_to_read = true});
    return;
  }
  const int count =
      or_errno(recv(socket.descriptor, data->storage(), data->capacity, MSG_DONTWAIT));
  if (count == -EAGAIN) {
    way.ready = false;
  } else if (count <= 0) {
    complete(socket, way, {.result = count, .data = {}});
  } else {
    data->begin = 0;
    data->end = count;
    way.received += count;
    const bool filled = data->room().empty();
    way.ready = filled || socket.reads_until_refused;
    // After a small buffer that is full, the socket starts again with large ones.
    const bool last = (small && filled) || way.received >= way.what.size;
    complete(socket, way, {count, std::move(data), last, way.ready});
  }
}

/// For a request that is one call.
int call_for(const request& what) {
  switch (what.kind) {
    case request_kind::send:
    case request_kind::send_message:
      return send_directly(what);
    case request_kind::accept:
      return or_errno(accept4(what.descriptor, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    default:
      return 0;
  }
}

void epoll_driver::advance(watch& socket, lane& way) noexcept {
  while (way.target && way.ready) {
    if (way.what.kind == request_kind::receive_small ||
        way.what.kind == request_kind::receive_large) {
      receive(socket, way);
    } else if (const int result = call_for(way.what); result != -EAGAIN) {
      complete(socket, way, {.result = result, .data = {}, .more_to_read = true});
    } else {
      way.ready = false;
    }
  }
  if (!way.target) return;

  // Output is watched only once it has had to wait: a Unix socket signals it after every read.
  const std::uint32_t events =
      socket.registered | input_events | (&way == &socket.out ? EPOLLOUT : 0U);
  if (!std::exchange(way.wants_fresh_edge, false) && events == socket.registered) return;
  if (const int error = set_.watch(socket.descriptor, events, &socket, socket.registered != 0)) {
    complete(socket, way, {.result = error, .data = {}});
  } else {
    socket.registered = events;
  }
}

void epoll_driver::on_event(watch& socket, std::uint32_t events) noexcept {
  socket.in.ready |= (events & (EPOLLIN | EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
  socket.out.ready |= (events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0;
  socket.reads_until_refused |= (events & unusual_events) != 0;
  advance(socket, socket.in);
  advance(socket, socket.out);
}

void epoll_driver::try_new_requests() noexcept {
  while (has_unsubmitted()) {
    lock_.lock();
    watch* socket = untried_.pop_front();
    has_untried_.store(!untried_.empty(), relaxed);
    lock_.unlock();
    if (!socket) return;
    const spin_guard held(socket->lock);
    advance(*socket, socket->out);
    advance(*socket, socket->in);
  }
}

void epoll_driver::handle_and_stop_polling(std::span<const epoll_event> events) noexcept {
  for (const epoll_event& each : events) {
    watch& socket = *static_cast<watch*>(each.data.ptr);
    const spin_guard held(socket.lock);
    on_event(socket, each.events);
  }
  polling_.store(false, std::memory_order_release);
}

void epoll_driver::submit() noexcept {
  try_new_requests();
  if (!polling_.exchange(true, std::memory_order_acquire)) handle_and_stop_polling(set_.poll());
}

void epoll_driver::wait(clock::duration limit) noexcept {
  try_new_requests();
  // Sends mostly finish at once, and their tasks come straight back to wait for the next message.
  skipped_poll_ = has_finished_ && !skipped_poll_;
  if (skipped_poll_) return;
  for (backoff patience; polling_.exchange(true, std::memory_order_acquire);) patience.pause();
  handle_and_stop_polling(set_.wait(limit, has_finished_));
}

std::size_t epoll_driver::collect() noexcept {
  if (!has_finished_) return 0;
  {
    const spin_guard guard(lock_);
    collected_.swap(finished_);
    has_finished_.store(false, relaxed);
    for (const delivery& each : collected_) in_flight_ -= each.news.last;
  }
  for (auto& [target, news] : collected_) target->complete(news);
  const std::size_t count = collected_.size();
  collected_.clear();
  return count;
}

}  // namespace

std::unique_ptr<driver> make_epoll_driver(const driver_options& options) {
  return std::make_unique<epoll_driver>(options);
}

}  // namespace ringlet::detail
