#pragma once

#include "driver/driver.hpp"
#include "driver/system_call.hpp"

#include <sys/socket.h>

#include <algorithm>

namespace ringlet::detail {

/// Carries out a `send` or `send_message` request by a call that does not block.
inline int send_directly(const request& what) noexcept {
  constexpr int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
  if (what.kind == request_kind::send_message)
    return or_errno(sendmsg(what.descriptor, static_cast<const msghdr*>(what.data), flags));
  return or_errno(send(what.descriptor, what.data, std::min(what.size, largest_send), flags));
}

}  // namespace ringlet::detail
