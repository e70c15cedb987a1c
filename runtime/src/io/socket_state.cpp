#include "io/socket_state.hpp"

#include <ringlet/error.hpp>

#include "scheduler/worker.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

namespace ringlet::detail {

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
  receiving_ =
      std::exchange(saw_bulk_, false) ? request_kind::receive_large : request_kind::receive_small;
  receiving_on_ =
      &start({.kind = receiving_, .descriptor = descriptor, .likely_ready = likely_ready}, *this);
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
    saw_bulk_ |= std::cmp_greater_equal(news.result, small_buffer_size);
    received.push(std::move(news.data));
  } else if (news.result == -ENOBUFS) {
    starved_ = true;
    saw_bulk_ |= receiving_ == request_kind::receive_large;
  } else if (news.result != -ECANCELED) {
    end = -news.result;
  }
  if (worker* leader = this_thread.self) {
    if (end) spin_mark_ = 0;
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
  // The locks are held meanwhile.
  constexpr std::size_t most = std::size_t{4} * large_buffer_size;
  into = into.first(std::min(into.size(), most));

  const int count = machine.receive(descriptor, into);
  starved_ = false;
  likely_ready = std::cmp_equal(count, into.size());
  saw_bulk_ |= std::cmp_greater_equal(count, small_buffer_size);
  if (count <= 0 && count != -EAGAIN) end = -count;
  return std::max(count, 0);
}

void socket_state::receive_if_starved() noexcept {
  if (!starved_ || end || !received.empty()) return;
  buffer_ptr own = make_private_buffer(saw_bulk_ ? large_buffer_size : small_buffer_size);
  own->end = read_directly(own->room());
  received.push(std::move(own));
}

std::size_t socket_state::try_read_directly(std::span<std::byte> into) noexcept {
  const bool saves_a_copy = saw_bulk_ && likely_ready && into.size() >= small_buffer_size;
  if (receiving_on_ || end || !(starved_ || saves_a_copy)) return 0;
  return read_directly(into);
}

}  // namespace ringlet::detail
