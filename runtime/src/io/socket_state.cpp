#include "io/socket_state.hpp"

#include <ringlet/error.hpp>

#include "scheduler/worker.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

namespace ringlet::detail {
namespace {

/// The locks are held during a direct read.
constexpr std::size_t largest_read = std::size_t{4} * large_buffer_size;

}  // namespace

std::error_code to_error_code(int error) noexcept {
  if (error == closed_here) return errc::closed;
  if (error == ended_early) return errc::unexpected_end;
  if (error == out_of_reach) return errc::not_simulated;
  return {error, std::system_category()};
}

void socket_state::unlock_and_settle() noexcept {
  if (!closed || receiving_on_ || !readers_.empty() || !writers_.empty()) [[likely]] {
    lock.unlock();
    return;
  }
  const bool release = !std::exchange(released_, true);
  const bool destroy = !has_handle;
  host& owner = machine;
  const int number = descriptor;
  const int never_taken = std::exchange(unclaimed, -1);
  lock.unlock();
  if (never_taken >= 0) owner.close(never_taken);
  if (release) owner.close(number);
  if (destroy) delete this;
}

void socket_state::close() noexcept {
  if (std::exchange(closed, true)) return;
  // The port is free at once, although the kernel may hold the socket a little longer.
  if (listening) machine.shutdown(descriptor, SHUT_RDWR);
  received.clear();
  end = closed_here;
  if (receiving_on_) receiving_on_->cancel(receiving_, descriptor, *this);
  // The others are nudged as their turn comes.
  if (!readers_.empty()) readers_.front()->nudge();
  if (!writers_.empty()) writers_.front()->nudge();
}

void socket_state::start_receiving() noexcept {
  if (receiving_on_) return;
  // Its share of the pool. A flood only starts there, and is then read directly.
  const flow seen = std::exchange(flow_, flow::trickle);
  std::size_t share = std::size_t{8} * small_buffer_size;
  if (seen != flow::trickle) share = seen == flow::bulk ? largest_read : large_buffer_size;
  receiving_ = seen == flow::trickle ? request_kind::receive_small : request_kind::receive_large;
  receiving_on_ = &start(
      {.kind = receiving_, .descriptor = descriptor, .size = share, .likely_ready = likely_ready},
      *this);
}

void socket_state::note_arrival(int count) noexcept {
  sends_in_a_row_ = 0;
  if (std::cmp_greater_equal(count, large_buffer_size)) flow_ = flow::flood;
  if (std::cmp_greater_equal(count, small_buffer_size)) flow_ = std::max(flow_, flow::bulk);
}

reactor& socket_state::start(request what, io_target& target) const noexcept {
  what.is_tcp = is_tcp;
  this_thread.self->submit(what, target);
  return this_thread.self->home();
}

void socket_state::complete(completion& news) noexcept {
  lock.lock();
  if (news.last) receiving_on_ = nullptr;
  likely_ready = news.more_to_read;
  if (closed) {
    // Nobody will read it.
  } else if (news.result > 0) {
    note_arrival(news.result);
    received.push(std::move(news.data));
  } else if (news.result == -ENOBUFS) {
    starved_ = true;
    if (receiving_ == request_kind::receive_large) flow_ = std::max(flow_, flow::bulk);
  } else if (news.result != -ECANCELED) {
    end = -news.result;
  }
  if (worker* leader = this_thread.self) {
    // Long pieces are a transfer, for which spinning would only burn the core.
    if (end || std::cmp_greater(news.result, large_buffer_size / 2)) spin_mark_ = 0;
    leader->spinning().heard_from(spin_mark_);
  }
  if (!readers_.empty()) readers_.front()->nudge();
  unlock_and_settle();
}

void socket_state::send_ended(int error) noexcept {
  // Not `EPIPE`: that comes when the peer had ended its stream in order.
  if (is_tcp && (error == ECONNRESET || error == ETIMEDOUT || error == ECONNABORTED ||
                 error == EHOSTUNREACH || error == ENETUNREACH))
    broken_by_ = error;
  if (end == 0 && !readers_.empty()) readers_.front()->nudge();
}

std::optional<int> socket_state::settled_end() const noexcept {
  if (end != 0) return end;
  // On a connection that is over, a send ends at once.
  io::socket_address peer;
  if (is_tcp && !writers_.empty() && machine.peer_address(descriptor, peer) == -ENOTCONN)
    return std::nullopt;
  return broken_by_;
}

std::size_t socket_state::read_directly(std::span<std::byte> into) noexcept {
  into = into.first(std::min(into.size(), largest_read));
  const int count = machine.receive(descriptor, into);
  this_thread.self->read_clock();  // Or a run of long calls would overstay its time slice.
  starved_ = false;
  likely_ready = std::cmp_equal(count, into.size());
  note_arrival(count);
  if (count <= 0 && count != -EAGAIN) end = -count;
  return std::max(count, 0);
}

int socket_state::send_if_streaming(const request& what) noexcept {
  // A reply in a few pieces is no stream. Among many arrivals, a call of its own costs a fifth
  // more.
  constexpr int longest_reply = 4;
  if (sends_in_a_row_ < longest_reply) {
    ++sends_in_a_row_;
    return 0;
  }
  if (closed) return 0;
  const int count = machine.try_send(what);
  this_thread.self->read_clock();
  return count;
}

void socket_state::receive_directly() noexcept {
  const bool floods = flow_ == flow::flood && likely_ready;
  if (receiving_on_ || end || !received.empty() || !(starved_ || floods)) return;
  const std::size_t pooled = flow_ == flow::trickle ? small_buffer_size : large_buffer_size;
  buffer_ptr own = make_private_buffer(floods ? largest_read : pooled);
  own->end = read_directly(own->room());
  received.push(std::move(own));
}

std::size_t socket_state::try_read_directly(std::span<std::byte> into) noexcept {
  const bool saves_a_copy =
      flow_ != flow::trickle && likely_ready && into.size() >= small_buffer_size;
  if (receiving_on_ || end || !(starved_ || saves_a_copy)) return 0;
  return read_directly(into);
}

}  // namespace ringlet::detail
