#pragma once

#include <ringlet/detail/compiler.hpp>

#include <cstdint>
#include <functional>

namespace ringlet::sim {

/// Calls `test` with the seeds from 1 to `count`, or only with the one in `RINGLET_SEED`. If it
/// throws, aborts or crashes, the seed and the way to replay it go to standard error, and the
/// failure takes its course. Throws `std::invalid_argument` if that variable holds no number.
void for_each_seed(std::uint64_t count, const std::function<void(std::uint64_t seed)>& test);

}  // namespace ringlet::sim
