#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace loadgen {
namespace {

const char* mode_name(const options& chosen) {
  if (chosen.churn) return "churn";
  return chosen.open_loop() ? "open" : "closed";
}

void print_server_fields(const load_result& result) {
  const auto& [before, after] = result.server;
  const double cpu_ns = after.cpu_ns - before.cpu_ns;
  const double per_message = cpu_ns / static_cast<double>(result.messages);
  const double user = after.user_ticks - before.user_ticks;
  const double user_share = user / std::max(1.0, user + after.system_ticks - before.system_ticks);
  fmt::print(R"(,"server_busy":{:.2f},"server_cpu_ns_per_msg":{:.1f})",
             cpu_ns / 1e9 / result.elapsed.count(), per_message);
  fmt::print(R"(,"server_user_ns_per_msg":{:.1f},"server_sys_ns_per_msg":{:.1f})",
             per_message * user_share, per_message * (1 - user_share));
  fmt::print(R"(,"server_rss_kib":{:.0f})", after.rss_bytes / 1024);
}

}  // namespace

void print_report(const options& chosen, const load_result& result) {
  const double seconds = result.elapsed.count();
  const histogram& latency = result.latency;
  fmt::print(R"({{"mode":"{}","conns":{},"size":{},"depth":{},"seconds":{:.3f})", mode_name(chosen),
             chosen.conns, chosen.size, chosen.depth, seconds);
  fmt::print(R"(,"msgs":{},"msgs_per_s":{:.0f},"min_msgs_per_conn":{})", result.messages,
             static_cast<double>(result.messages) / seconds, result.fewest_per_connection);
  fmt::print(R"(,"p50_us":{:.1f},"p99_us":{:.1f},"p999_us":{:.1f},"max_us":{:.1f})",
             latency.percentile_us(50), latency.percentile_us(99), latency.percentile_us(99.9),
             latency.percentile_us(100));
  fmt::print(R"(,"client_busy":{:.2f})", 1 - (result.client_idle / result.elapsed));
  if (chosen.pid != 0) print_server_fields(result);
  fmt::print("}}\n");
}

void print_report(const options& chosen, const idle_result& result) {
  const auto& [before, after] = result.server;
  fmt::print(R"({{"mode":"idle","conns":{},"size":{})", chosen.conns, chosen.size);
  fmt::print(R"(,"server_rss_kib":{:.0f},"server_rss_bytes_per_conn":{:.0f})",
             after.rss_bytes / 1024, (after.rss_bytes - before.rss_bytes) / chosen.conns);
  fmt::print("}}\n");
}

}  // namespace loadgen
