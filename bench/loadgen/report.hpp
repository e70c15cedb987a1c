#pragma once

#include "options.hpp"
#include "results.hpp"

namespace loadgen {

/// Prints one line of JSON. To read it:
/// - `client_busy` near 1 with `server_busy` below 1 means that the generator set the pace, and
///   `msgs_per_s` is only a lower bound on what the server can do.
/// - `server_cpu_ns_per_msg` includes sleeping and waking unless the server is saturated, and, as
///   on any loopback send, the receiver's TCP input. Its split into user and system time is
///   sampled at the kernel's tick and settles slowly.
/// - Closed-loop latency is mostly queueing; use `--rate` to compare latencies.
void print_report(const options& chosen, const load_result& result);

void print_report(const options& chosen, const idle_result& result);

}  // namespace loadgen
