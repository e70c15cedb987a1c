#include <ringlet/detail/socket_operations.hpp>
#include <ringlet/io/socket.hpp>

#include "io/socket_state.hpp"
#include "scheduler/worker.hpp"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

namespace ringlet::detail {

operation::status socket_operation::advance(bool cancelled) noexcept {
  socket_->lock.lock();
  if (!is_linked() && socket_->is_out_of_reach()) [[unlikely]] {
    socket_->lock.unlock();
    return finish(out_of_reach);
  }
  intrusive_list<socket_operation>& queue = socket_->queue(way_);
  if (!is_linked()) queue.push_back(*this);

  status now = status::withdrawn;
  if (queue.front() == this) {
    now = attempt(cancelled);
  } else if (!cancelled) {
    now = sleep();
  }
  if (now != status::waiting) {
    const bool had_turn = queue.front() == this;
    queue.remove(*this);
    if (had_turn && !queue.empty()) queue.front()->nudge();
    if (way_ == direction::out) socket_->send_ended(error_);
  }
  socket_->unlock_and_settle();
  return now;
}

void socket_operation::interrupt() noexcept {
  const spin_guard guard(socket_->lock);
  nudge();
}

void socket_operation::describe_wait(wait_report& report) const {
  report.waits_for_socket(purpose(), socket_->descriptor);
}

void socket_operation::nudge() noexcept {
  if (std::exchange(asleep_, false)) wake();
}

std::error_code socket_operation::error() const noexcept { return to_error_code(error_); }

operation::status inbox_operation::wait_for_bytes() noexcept {
  if (socket_->end) return sleep();  // Until it is settled.
  // The ring that receives for a connection is the one whose worker will run its task.
  if (std::exchange(socket_->needs_host, false)) {
    if (worker* chosen = this_thread.self->next_host()) {
      chosen->post(*this);
      return status::waiting;
    }
  }
  socket_->start_receiving();
  return sleep();
}

operation::status receive_operation::attempt(bool cancelled) noexcept {
  socket_->receive_directly();
  if (!socket_->received.empty()) {
    if (!claim()) return status::withdrawn;
    received_ = socket_->received.pop();
    return status::done;
  }
  if (cancelled) return status::withdrawn;
  if (const std::optional<int> end = socket_->settled_end()) return finish(*end);
  return wait_for_bytes();
}

operation::status read_operation::attempt(bool cancelled) noexcept {
  // Another branch may read into the same memory, so only the winner may touch it.
  const bool claims_first = !exact_ && is_in_select();
  if (claims_first) {
    socket_->receive_directly();
    if (!socket_->received.empty() && !claim()) return status::withdrawn;
  }
  filled_ += socket_->received.read(into_.subspan(filled_));
  const auto satisfied = [this] { return filled_ == into_.size() || (filled_ > 0 && !exact_); };
  const auto deliver = [this] { return claim() ? status::done : give_up(status::withdrawn); };
  if (satisfied()) return deliver();
  if (cancelled) return give_up(status::withdrawn);

  if (const std::size_t count =
          claims_first ? 0 : socket_->try_read_directly(into_.subspan(filled_))) {
    filled_ += count;
    if (satisfied()) return deliver();
    wake();  // Others get a turn before the next piece.
    return status::waiting;
  }
  const std::optional<int> end = socket_->settled_end();
  if (!end) return wait_for_bytes();
  return give_up(finish(*end == 0 && exact_ ? ended_early : *end));
}

operation::status read_operation::give_up(status outcome) noexcept {
  if (!socket_->closed) socket_->received.unread(into_.first(filled_));
  return outcome;
}

operation::status request_operation::start(const request& what) noexcept {
  started_ = what.kind;
  started_on_ = &socket_->start(what, *this);
  return status::waiting;
}

void request_operation::complete(completion& news) noexcept {
  result_ = news.result;
  more_to_read_ = news.more_to_read;
  wake();
}

/// io_uring may end every poll on a socket whose peer has half-closed, whatever was asked for.
bool request_operation::saw_only_half_close() const noexcept {
  return started_ == request_kind::writable && result_ == POLLRDHUP;
}

operation::status request_operation::wait_for_room() noexcept {
  if (!saw_only_half_close()) return start({request_kind::writable, socket_->descriptor});
  watcher_ = socket_->machine.watch_output(socket_->descriptor);
  // If no descriptor is left for a watcher, trying again later is better than losing bytes.
  return start({watcher_ >= 0 ? request_kind::readable : request_kind::pause, watcher_});
}

bool request_operation::lacks_room() const noexcept {
  return started_on_ && (result_ == -EAGAIN || saw_only_half_close());
}

std::optional<int> request_operation::take_result() noexcept {
  if (!std::exchange(started_on_, nullptr)) return std::nullopt;
  if (watcher_ >= 0) socket_->machine.close(std::exchange(watcher_, -1));
  if (result_ == -ECANCELED || result_ == -EINTR || result_ == -EAGAIN || result_ == -ETIME)
    return std::nullopt;
  return is_poll(started_) ? std::min(result_, 0) : result_;
}

void request_operation::nudge() noexcept {
  if (started_on_) {
    started_on_->cancel(started_, socket_->descriptor, *this);
  } else {
    socket_operation::nudge();
  }
}

operation::status sending::attempt(bool cancelled) noexcept {
  bool must_wait = lacks_room();
  int count = take_result().value_or(0);
  if (!std::exchange(has_begun_, true) && !cancelled && skip(0)) {
    count = socket_->send_if_streaming(next_request());
    must_wait = count == -EAGAIN;
    if (must_wait) count = 0;
  }
  if (count < 0) return finish(-count);
  sent_ += count;
  if (!skip(count)) return status::done;
  if (cancelled) return sent_ == 0 ? status::withdrawn : finish(ECANCELED);
  if (socket_->closed) return finish(closed_here);
  return must_wait ? wait_for_room() : start(next_request());
}

bool send_operation::skip(std::size_t count) noexcept {
  rest_ = {rest_.data() + count, rest_.size() - count};
  return rest_.size() > 0;
}

request send_operation::next_request() noexcept {
  return {request_kind::send, socket_->descriptor, rest_.data(), rest_.size()};
}

bool vectored_sending::skip(std::size_t count) noexcept {
  const std::span<const io::bytes> all = pieces();
  offset_ += count;
  for (; piece_ < all.size() && offset_ >= all[piece_].size(); ++piece_)
    offset_ -= all[piece_].size();
  return piece_ < all.size();
}

request vectored_sending::next_request() noexcept {
  const std::span<const io::bytes> rest = pieces().subspan(piece_);
  // The caller's array is not ours to change, so the end of a piece that was cut goes alone.
  if (offset_ > 0)
    return {request_kind::send, socket_->descriptor, rest[0].data() + offset_,
            rest[0].size() - offset_};
  static_assert(sizeof(io::bytes) == sizeof(iovec));
  message_.msg_iov = reinterpret_cast<iovec*>(const_cast<io::bytes*>(rest.data()));
  message_.msg_iovlen = std::min<std::size_t>(rest.size(), IOV_MAX);
  return {request_kind::send_message, socket_->descriptor, &message_};
}

namespace {

/// accept(2) passes on these errors of a connection that has failed already.
bool concerns_only_the_peer(int error) {
  return error == ECONNABORTED || error == EPROTO || error == ENETDOWN || error == ENOPROTOOPT ||
         error == EHOSTDOWN || error == ENONET || error == EHOSTUNREACH || error == ENETUNREACH;
}

}  // namespace

accepting::~accepting() {
  if (accepted_) const io::socket never_delivered(*accepted_);
}

operation::status accepting::attempt(bool cancelled) noexcept {
  int number = take_result().value_or(-EAGAIN);
  if (number >= 0) {
    socket_->likely_ready = more_to_read();
  } else if (cancelled) {
    socket_->likely_ready = true;  // Or a run of short waits might never see a connection.
    return status::withdrawn;
  } else if (socket_->closed) {
    return finish(closed_here);
  } else if (socket_->unclaimed >= 0) {
    number = std::exchange(socket_->unclaimed, -1);
  } else if (socket_->likely_ready) {
    number = socket_->machine.accept(socket_->descriptor);
  }
  if (number == -EAGAIN || concerns_only_the_peer(-number)) {
    socket_->likely_ready = false;
    return start(
        {.kind = request_kind::accept, .descriptor = socket_->descriptor, .likely_ready = false});
  }
  if (number < 0) return finish(-number);
  if (!claim()) {
    socket_->unclaimed = number;
    return status::withdrawn;
  }
  accepted_ = new socket_state(socket_->machine, number);
  accepted_->needs_host = true;
  accepted_->is_tcp = socket_->is_tcp;
  this_thread.self->spinning().met_stranger();
  return status::done;
}

operation::status shutdown_operation::attempt(bool cancelled) noexcept {
  if (cancelled) return status::withdrawn;
  if (socket_->closed) return finish(closed_here);
  return finish(-socket_->machine.shutdown(socket_->descriptor, SHUT_WR));
}

operation::status connect_operation::attempt(bool cancelled) noexcept {
  if (const int polled = take_result().value_or(0); polled < 0) return finish(-polled);
  if (socket_->closed) return finish(closed_here);

  // Asking again tells how the first call's attempt stands.
  const int outcome = socket_->machine.connect(socket_->descriptor, to_);
  if (outcome != -EINPROGRESS && outcome != -EALREADY) return finish(-outcome);
  if (cancelled) return status::withdrawn;
  return start({request_kind::writable, socket_->descriptor});
}

}  // namespace ringlet::detail
