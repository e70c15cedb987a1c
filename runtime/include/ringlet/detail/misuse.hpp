#pragma once

#include <ringlet/detail/compiler.hpp>

namespace ringlet::detail {

/// Ends the program over a mistake in the calling code. `advice` says what to do instead.
[[noreturn, gnu::cold]] void misuse(const char* advice) noexcept;

}  // namespace ringlet::detail
