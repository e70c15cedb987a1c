#include "generator.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <stdexcept>
#include <system_error>

#include "common/posix.hpp"

namespace loadgen {
namespace {

// Stays inside a small listen backlog.
constexpr std::uint32_t connect_window = 64;

std::chrono::nanoseconds from_seconds(double seconds) {
  return duration_cast<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

// A buffer holds what one connection has in flight, and the pool is small enough to stay cached.
bench::pooled_ring make_ring(std::uint64_t in_flight) {
  const auto size =
      static_cast<unsigned>(std::clamp<std::uint64_t>(std::bit_ceil(in_flight), 64, 65536));
  return {256, std::clamp((1U << 19) / size, 64U, 1024U), size};
}

int open_socket() {
  const int fd = bench::checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  bench::set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  // Ending with a reset keeps TIME_WAIT from exhausting the ports.
  bench::set_option(fd, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  return fd;
}

[[noreturn]] void fail(std::uint32_t id, std::string_view problem) {
  throw std::runtime_error(fmt::format("connection {}: {}", id, problem));
}

}  // namespace

generator::generator(const options& chosen)
    : options_(chosen),
      address_(bench::loopback_address(chosen.port)),
      traffic_(make_traffic(chosen)),
      ring_(make_ring(traffic_->reply_size() * chosen.depth)),
      connections_(chosen.conns),
      issued_at_(std::size_t{chosen.conns} * chosen.depth) {}

load_result generator::measure() {
  connect_all();
  start_load();
  run_for(options_.warmup);

  result_.server.before = process_usage::of(options_.pid);
  const auto start = now_ = clock::now();
  idle_ = {};
  phase_ = phase::measuring;
  run_for(options_.seconds);
  result_.elapsed = now_ - start;
  result_.client_idle = idle_;
  result_.server.after = process_usage::of(options_.pid);

  phase_ = phase::draining;
  drain();
  tally();
  return result_;
}

idle_result generator::hold_idle() {
  options_.sleep = true;
  const auto before = process_usage::of(options_.pid);
  connect_all();
  run_for(options_.seconds);
  return {.server = {.before = before, .after = process_usage::of(options_.pid)}};
}

// One echo per connection proves that the server has accepted it. Churn connects under load.
void generator::connect_all() {
  for (std::uint32_t next = 0; next < options_.conns && !options_.churn; drain()) {
    const std::uint32_t end = std::min(options_.conns, next + connect_window);
    while (next < end) open(next++);
  }
  if (options_.pause) bench::checked(std::raise(SIGSTOP), "raise");
  now_ = clock::now();
}

void generator::start_load() {
  phase_ = phase::warming_up;
  load_start_ = now_;
  if (options_.open_loop()) return;
  for (std::uint32_t id = 0; id < options_.conns; ++id) {
    if (options_.churn) {
      open(id);
    } else {
      issue(id, options_.depth);
    }
  }
}

void generator::run_for(double seconds) {
  const auto deadline = now_ + from_seconds(seconds);
  while (now_ < deadline) step(deadline);
}

void generator::drain() {
  const auto deadline = now_ + from_seconds(options_.timeout);
  while (in_flight_ > 0) {
    if (now_ >= deadline)
      throw std::runtime_error(fmt::format("timed out with {} messages not echoed", in_flight_));
    step(deadline);
  }
}

// Waits for work until `deadline` at most, and handles one batch of it.
void generator::step(clock::time_point deadline) {
  if (options_.open_loop() && loading()) {
    for (; due(scheduled_) <= now_; ++scheduled_)
      issue(static_cast<std::uint32_t>(scheduled_ % options_.conns), 1);
    deadline = std::min(deadline, due(scheduled_));
  }
  if (!ring_.has_work() && !await_work(deadline)) return;
  ring_.submit_and_poll();
  now_ = clock::now();
  ring_.for_each_completion([this](const io_uring_cqe& completion) { complete(completion); });
}

bool generator::await_work(clock::time_point deadline) {
  const auto idle_from = now_ = clock::now();
  for (; now_ < deadline && !ring_.has_work(); now_ = clock::now())
    if (options_.sleep) ring_.wait_for(deadline - now_);
  idle_ += now_ - idle_from;
  return ring_.has_work();
}

void generator::tally() {
  result_.fewest_per_connection = connections_.front().messages_measured;
  for (const connection& each : connections_) {
    result_.messages += each.messages_measured;
    result_.fewest_per_connection = std::min(result_.fewest_per_connection, each.messages_measured);
  }
  if (result_.messages == 0)
    throw std::runtime_error("no message was echoed during the measurement");
}

// Connects, and queues a first message whose latency includes the handshake.
void generator::open(std::uint32_t id) {
  connection& link = connections_[id];
  link = {.fd = open_socket(),
          .sending = true,
          .stream = streams_++,
          .messages_measured = link.messages_measured};
  io_uring_sqe* entry = ring_.next_entry();
  io_uring_prep_connect(entry, link.fd, reinterpret_cast<sockaddr*>(&address_), sizeof address_);
  tag(entry, id, operation::connect);
  issue(id, 1);
}

void generator::issue(std::uint32_t id, std::uint64_t messages) {
  in_flight_ += messages;
  for (; messages > 0; --messages) issued_at(id, connections_[id].messages_issued++) = now_;
  send(id);
}

void generator::send(std::uint32_t id) {
  connection& link = connections_[id];
  const std::uint64_t unsent = (link.messages_issued * traffic_->request_size()) - link.bytes_sent;
  if (link.sending || unsent == 0) return;
  link.sending = true;
  io_uring_sqe* entry = ring_.next_entry();
  const std::string_view next =
      traffic_->requests_at(link.stream, link.bytes_sent).substr(0, unsent);
  io_uring_prep_send(entry, link.fd, next.data(), next.size(), MSG_NOSIGNAL);
  tag(entry, id, operation::send);
}

// Churn uses one-shot receives, so that none is pending when it closes.
void generator::receive(std::uint32_t id) {
  io_uring_sqe* entry = ring_.next_entry();
  if (options_.churn) {
    io_uring_prep_recv(entry, connections_[id].fd, nullptr, 0, 0);
  } else {
    io_uring_prep_recv_multishot(entry, connections_[id].fd, nullptr, 0, 0);
  }
  bench::pooled_ring::select_buffer(entry);
  tag(entry, id, operation::receive);
}

void generator::tag(io_uring_sqe* entry, std::uint32_t id, operation kind) {
  entry->user_data = static_cast<std::uint64_t>(kind) << 32 | id;
}

void generator::complete(const io_uring_cqe& completion) {
  const auto id = static_cast<std::uint32_t>(completion.user_data);
  const auto kind = static_cast<operation>(completion.user_data >> 32);
  if (kind == operation::receive && completion.res == -ENOBUFS) {
    receive(id);
    return;
  }
  if (completion.res < 0) {
    constexpr std::array names{"connect", "send", "receive"};
    fail(id, fmt::format("{}: {}", names.at(static_cast<std::size_t>(kind)),
                         std::generic_category().message(-completion.res)));
  }

  connection& link = connections_[id];
  if (kind == operation::receive) {
    on_received(id, completion);
  } else {
    if (kind == operation::connect) receive(id);
    link.bytes_sent += static_cast<std::uint64_t>(completion.res);  // Zero for a connect.
    link.sending = false;
    send(id);
  }
  if (options_.churn && link.messages_echoed > 0 && !link.sending) {
    close(link.fd);
    if (loading()) open(id);
  }
}

void generator::on_received(std::uint32_t id, const io_uring_cqe& completion) {
  const connection& link = connections_[id];
  if (completion.res == 0)
    fail(id, fmt::format("closed by the server after {} bytes", link.bytes_received));
  const unsigned buffer = bench::pooled_ring::buffer_id(completion);
  verify(id, {ring_.buffer(buffer), static_cast<std::size_t>(completion.res)});
  ring_.recycle(buffer);
  count_replies(id);
  const bool finished = options_.churn && link.messages_echoed > 0;
  if (!finished && !(completion.flags & IORING_CQE_F_MORE)) receive(id);
}

void generator::verify(std::uint32_t id, std::string_view bytes) {
  connection& link = connections_[id];
  if (link.bytes_received + bytes.size() > link.messages_issued * traffic_->reply_size())
    fail(id, "received more bytes than were sent");
  const std::size_t right = traffic_->count_right(link.stream, link.bytes_received, bytes);
  if (right < bytes.size())
    fail(id, fmt::format("wrong byte at offset {}", link.bytes_received + right));
  link.bytes_received += bytes.size();
}

void generator::count_replies(std::uint32_t id) {
  connection& link = connections_[id];
  const std::uint64_t replies =
      (link.bytes_received / traffic_->reply_size()) - link.messages_echoed;
  // Replies in the final drain count too, or the slowest messages would be the ones left out.
  if (phase_ == phase::measuring || phase_ == phase::draining) {
    for (std::uint64_t i = 0; i < replies; ++i)
      result_.latency.add(now_ - origin(id, link.messages_echoed + i));
  }
  link.messages_echoed += replies;
  in_flight_ -= replies;
  if (phase_ == phase::measuring) link.messages_measured += replies;
  if (loading() && !options_.open_loop() && !options_.churn) issue(id, replies);
}

// In an open loop, message n of the run is due at this time, on connection n % conns.
generator::clock::time_point generator::due(std::uint64_t message) const {
  return load_start_ + from_seconds(static_cast<double>(message) / options_.rate);
}

generator::clock::time_point& generator::issued_at(std::uint32_t id, std::uint64_t message) {
  return issued_at_[(std::size_t{id} * options_.depth) + (message % options_.depth)];
}

generator::clock::time_point generator::origin(std::uint32_t id, std::uint64_t message) {
  // A connection's message 0 was sent while connecting, outside the schedule.
  if (options_.open_loop()) return due(((message - 1) * options_.conns) + id);
  return issued_at(id, message);
}

}  // namespace loadgen
