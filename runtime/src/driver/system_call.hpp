#pragma once

#include <sys/types.h>

#include <cerrno>
#include <system_error>

namespace ringlet::detail {

/// What a system call returned, or its negated `errno`. Linux moves under 2 GiB in one call.
inline int or_errno(ssize_t returned) noexcept {
  return returned < 0 ? -errno : static_cast<int>(returned);
}

inline std::error_code from_negated(int error) noexcept { return {-error, std::system_category()}; }

}  // namespace ringlet::detail
