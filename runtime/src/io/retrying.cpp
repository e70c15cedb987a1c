#include <ringlet/detail/retrying.hpp>

#include "io/socket_state.hpp"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace ringlet::detail {

int retrying::probe(host& machine, int descriptor) const noexcept {
  return machine.poll(descriptor, way() == direction::in ? POLLIN : POLLOUT) > 0 ? 0 : -EAGAIN;
}

operation::status retrying::attempt(bool cancelled) noexcept {
  host& machine = socket_->machine;
  const std::optional<int> polled = take_result();
  if (polled && *polled < 0) return finish(-*polled);
  if (cancelled && !polled) return status::withdrawn;
  if (socket_->closed) return finish(closed_here);
  // The call would all but surely find nothing. It is skipped only once, so that a run of short
  // waits still gets there.
  if (way() == direction::in && std::exchange(socket_->was_emptied, false) && !is_in_select())
    return start({request_kind::readable, socket_->descriptor});

  count_ = is_in_select() ? probe(machine, socket_->descriptor) : 0;
  if (count_ == 0) {
    if (!claim()) return status::withdrawn;
    count_ = call(machine, socket_->descriptor);
    // The other branches have lost, so this may wait no more.
    if (is_in_select()) return finish(std::max(-count_, 0));
  }
  if (count_ != -EAGAIN) return finish(std::max(-count_, 0));
  if (cancelled) return status::withdrawn;
  return way() == direction::in ? start({request_kind::readable, socket_->descriptor})
                                : wait_for_room();
}

int readiness_operation::call(host& machine, int descriptor) noexcept {
  return probe(machine, descriptor);
}

int plain_read_operation::call(host& machine, int descriptor) noexcept {
  return machine.read(descriptor, into_);
}

int plain_write_operation::call(host& machine, int descriptor) noexcept {
  return machine.write(descriptor, data_);
}

int message_transfer::probe(host& machine, int descriptor) const noexcept {
  // `poll` does not verify a datagram's checksum.
  return way() == direction::in ? machine.peek(descriptor) : retrying::probe(machine, descriptor);
}

int message_transfer::call(host& machine, int descriptor) noexcept {
  const std::span<mmsghdr> messages = headers();
  if (way() == direction::out) return machine.send_messages(descriptor, messages);
  const int count = machine.receive_messages(descriptor, messages);
  socket_->was_emptied = count > 0 && std::cmp_less(count, messages.size());
  return count;
}

}  // namespace ringlet::detail
