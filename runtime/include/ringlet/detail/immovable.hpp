#pragma once

#include <ringlet/detail/compiler.hpp>

namespace ringlet::detail {

/// A base for objects whose address other threads, or the kernel, hold.
struct immovable {
  immovable() = default;
  immovable(const immovable&) = delete;
  immovable& operator=(const immovable&) = delete;
};

}  // namespace ringlet::detail
