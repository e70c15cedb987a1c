#pragma once

#include <ringlet/detail/compiler.hpp>

#include <cstdint>

namespace ringlet {

/// Which of a worker's waiting tasks runs first. A task's children, and the tasks that it spawns,
/// inherit it. None starves: a priority that is outranked still gets at least one turn in 16.
enum class priority : std::uint8_t { low, normal, high };

}  // namespace ringlet
