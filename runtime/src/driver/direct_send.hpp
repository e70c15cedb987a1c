#pragma once

#include "driver/driver.hpp"
#include "driver/system_call.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace ringlet::detail {

/// No send waits in the kernel. In a ring, after a half-close or an urgent byte from the peer, it
/// would be retried in a loop, where no cancellation finds it, and then be given a thread.
inline constexpr int send_flags = MSG_NOSIGNAL | MSG_DONTWAIT;

/// Carries out a `send` or `send_message` request by a call that does not block.
inline int send_directly(const request& what) noexcept {
  if (what.kind == request_kind::send_message)
    return or_errno(sendmsg(what.descriptor, static_cast<const msghdr*>(what.data), send_flags));
  return or_errno(send(what.descriptor, what.data, std::min(what.size, largest_send), send_flags));
}

}  // namespace ringlet::detail
