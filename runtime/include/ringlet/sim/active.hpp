#pragma once

#include <ringlet/detail/compiler.hpp>

namespace ringlet::sim {

/// Whether a simulation lives on the calling thread: for code that must refuse to reach outside it.
bool is_active() noexcept;

}  // namespace ringlet::sim
