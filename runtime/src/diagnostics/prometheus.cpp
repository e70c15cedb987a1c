// Prometheus' text format, version 0.0.4. Every label is a number, so nothing needs escaping.
#include <ringlet/metrics.hpp>

#include <fmt/format.h>

#include <iterator>
#include <string_view>
#include <utility>

namespace ringlet {
namespace {

class exposition {
 public:
  explicit exposition(const runtime_metrics& metrics) noexcept : metrics_(metrics) {}

  void per_worker(std::string_view name, auto worker_metrics::* field, std::string_view help) {
    begin_family(name, help);
    for (std::size_t i = 0; i < metrics_.workers.size(); ++i)
      sample(name, fmt::format(R"({{worker="{}"}})", i), metrics_.workers[i].*field);
  }

  void per_pool(std::string_view name, auto buffer_pool_metrics::* field, std::string_view help) {
    begin_family(name, help);
    for (const buffer_pool_metrics& pool : metrics_.buffer_pools)
      sample(name, fmt::format(R"({{ring="{}",size="{}"}})", pool.ring, pool.buffer_size),
             pool.*field);
  }

  void single(std::string_view name, auto value, std::string_view help) {
    begin_family(name, help);
    sample(name, "", value);
  }

  std::string text() && { return std::move(text_); }

 private:
  /// By Prometheus' conventions the names of counters, and no others, end in `_total`.
  void begin_family(std::string_view name, std::string_view help) {
    fmt::format_to(std::back_inserter(text_), "# HELP ringlet_{0} {1}\n# TYPE ringlet_{0} {2}\n",
                   name, help, name.ends_with("_total") ? "counter" : "gauge");
  }

  void sample(std::string_view name, std::string_view labels, auto value) {
    fmt::format_to(std::back_inserter(text_), "ringlet_{}{} {}\n", name, labels, value);
  }

  void sample(std::string_view name, std::string_view labels, clock::duration time) {
    sample(name, labels, std::chrono::duration<double>(time).count());
  }

  const runtime_metrics& metrics_;
  std::string text_;
};

}  // namespace

std::string to_prometheus(const runtime_metrics& metrics) {
  exposition out(metrics);

  using worker = worker_metrics;
  out.per_worker("worker_tasks_run_total", &worker::jobs_run,
                 "Tasks started or woken, not counting forked children.");
  out.per_worker("worker_steals_total", &worker::steals, "Times it took work from a busy worker.");
  out.per_worker("worker_parks_total", &worker::parks, "Times it waited in the kernel.");
  out.per_worker("worker_rescues_total", &worker::rescues,
                 "Times it took over the work of a stuck worker.");
  out.per_worker("worker_leader_turns_total", &worker::turns_as_leader,
                 "Batches of completions and timers taken from its ring.");
  out.per_worker("worker_submissions_total", &worker::submissions, "I/O requests started.");
  out.per_worker("worker_completions_total", &worker::completions, "I/O results collected.");
  out.per_worker("worker_queue_depth", &worker::queue_depth,
                 "Tasks that are ready and wait for the worker.");
  out.per_worker("worker_busy_seconds_total", &worker::busy_time,
                 "Time not spent waiting for work.");

  using pool = buffer_pool_metrics;
  out.per_pool("receive_buffers_limit", &pool::limit, "Buffers that the pool may make.");
  out.per_pool("receive_buffers_made", &pool::made, "Buffers that the pool has made.");
  out.per_pool("receive_buffers_in_use", &pool::in_use,
               "Buffers with bytes that are unread, or that a task still has.");
  out.per_pool("receive_buffers_with_kernel", &pool::with_kernel, "Buffers lent to io_uring.");
  out.per_pool("receive_buffer_shortages_total", &pool::shortages,
               "Receives that found no buffer, and fell back on a private one.");

  const blocking_metrics& blocking = metrics.blocking;
  out.single("blocking_busy_threads", blocking.busy, "Threads in a blocking call.");
  out.single("blocking_idle_threads", blocking.idle, "The blocking pool's other threads.");
  out.single("blocking_queued_calls", blocking.queued, "Calls that wait for a thread.");
  out.single("blocking_held_back_calls", blocking.held_back,
             "Calls that wait for room in the queue.");
  out.single("blocking_oldest_call_age_seconds",
             blocking.oldest ? blocking.oldest->age : clock::duration::zero(),
             "Age of the oldest blocking call, or 0 if there is none.");
  return std::move(out).text();
}

}  // namespace ringlet
