#include <ringlet/detail/retrying.hpp>

#include "io/socket_state.hpp"

#include <poll.h>

#include <cerrno>

namespace ringlet::detail {

bool retrying::is_ready() const noexcept {
  return socket_->machine.poll(socket_->descriptor, way() == direction::in ? POLLIN : POLLOUT) > 0;
}

operation::status retrying::attempt(bool cancelled) noexcept {
  const std::optional<int> polled = take_result();
  if (polled && *polled < 0) return finish(-*polled);
  if (cancelled && !polled) return status::withdrawn;
  if (socket_->closed) return finish(closed_here);

  int count = -EAGAIN;
  if (!is_in_select()) {
    count = call(socket_->machine, socket_->descriptor);
  } else if (is_ready()) {
    if (!claim()) return status::withdrawn;
    // The other branches have lost, so this may wait no more.
    count = call(socket_->machine, socket_->descriptor);
    if (count < 0) return finish(-count);
  }
  if (count == -EAGAIN) {
    if (cancelled) return status::withdrawn;
    return start({way() == direction::in ? request_kind::readable : request_kind::writable,
                  socket_->descriptor});
  }
  if (count < 0) return finish(-count);
  count_ = count;
  return status::done;
}

int readiness_operation::call(host& /*machine*/, int /*descriptor*/) noexcept {
  return is_ready() ? 0 : -EAGAIN;
}

int plain_read_operation::call(host& machine, int descriptor) noexcept {
  return machine.read(descriptor, into_);
}

int plain_write_operation::call(host& machine, int descriptor) noexcept {
  return machine.write(descriptor, data_);
}

int message_transfer::call(host& machine, int descriptor) noexcept {
  return way() == direction::in ? machine.receive_messages(descriptor, headers())
                                : machine.send_messages(descriptor, headers());
}

}  // namespace ringlet::detail
