#pragma once

#include <ringlet/process.hpp>

#include "driver/unique_descriptor.hpp"

#include <sys/types.h>

#include <array>

namespace ringlet::detail {

struct launched {
  pid_t id = 0;
  std::array<unique_descriptor, 3> pipes;  ///< This side of each, non-blocking.
};

/// Blocks until the program has replaced the child, or has failed to.
result<launched> launch(std::vector<std::string>& command, process_options& options);

}  // namespace ringlet::detail
