#pragma once

#include <ringlet/metrics.hpp>

namespace ringlet::detail {

class scheduler;

/// On any thread. `workers` is part of a `runtime_core`.
runtime_metrics metrics_of(const scheduler& workers);

}  // namespace ringlet::detail
