#include "diagnostics/metrics.hpp"

#include "toolkit/runtime_core.hpp"

#include <stdexcept>

namespace ringlet {

runtime_metrics detail::metrics_of(const scheduler& workers) {
  const host::visit for_its_clock(workers.machine());
  runtime_metrics snapshot;
  for (const auto& each : workers.workers()) snapshot.workers.push_back(each->metrics());

  // The rings are dealt out to the workers in turn.
  for (const auto& each : workers.workers()) {
    if (each->index() > 0 && &each->home() == &workers.worker_at(0).home()) break;
    for (buffer_pool_metrics pool : each->home().ring().buffer_pools()) {
      pool.ring = each->index();
      snapshot.buffer_pools.push_back(pool);
    }
  }
  snapshot.blocking = static_cast<const runtime_core&>(workers).blocking.metrics();
  return snapshot;
}

runtime_metrics current_metrics() {
  if (!detail::this_thread.self)
    throw std::logic_error("current_metrics was called outside a task: use runtime::metrics");
  return detail::metrics_of(detail::this_thread.self->owner());
}

}  // namespace ringlet
