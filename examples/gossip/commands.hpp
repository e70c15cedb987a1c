// The commands that an example takes on standard input.
#pragma once

#include "membership.hpp"
#include "output.hpp"

namespace examples {

/// Runs them one after another, and returns at `leave`. The end of the input does not end it.
/// Cancelling it cancels the command that is running.
ringlet::task<> obey_commands(membership& cluster, output& out);

}  // namespace examples
