#pragma once

#include <ringlet/io/name_answer.hpp>
#include <ringlet/task.hpp>

#include <string>

namespace ringlet::io {

/// Asks the resolver, in the blocking pool, as `net::resolve` does. Cancelling it drops a look-up
/// that has not begun, and waits for one that has.
task<name_answer> look_up(std::string name);

}  // namespace ringlet::io
