#include "process_usage.hpp"

#include <fmt/format.h>

#include <ctime>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace loadgen {
namespace {

double read_cpu_ns(pid_t pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
    throw std::runtime_error(fmt::format("no process {}", pid));
  return (static_cast<double>(used.tv_sec) * 1e9) + static_cast<double>(used.tv_nsec);
}

void read_ticks(pid_t pid, process_usage& usage) {
  const std::string path = fmt::format("/proc/{}/stat", pid);
  std::string line;
  std::getline(std::ifstream(path), line);

  // utime and stime are fields 14 and 15; field 2, the name, may hold spaces.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 14; ++field) fields >> skipped;
  if (!(fields >> usage.user_ticks >> usage.system_ticks))
    throw std::runtime_error("cannot read " + path);
}

// Unlike the figure in `stat`, this one is exact.
double read_rss_bytes(pid_t pid) {
  const std::string path = fmt::format("/proc/{}/smaps_rollup", pid);
  std::ifstream rollup(path);
  double kib = 0;
  for (std::string word; rollup >> word;)
    if (word == "Rss:" && rollup >> kib) return kib * 1024;
  throw std::runtime_error("cannot read " + path);
}

}  // namespace

process_usage process_usage::of(pid_t pid) {
  process_usage usage;
  if (pid == 0) return usage;
  usage.cpu_ns = read_cpu_ns(pid);
  read_ticks(pid, usage);
  usage.rss_bytes = read_rss_bytes(pid);
  return usage;
}

}  // namespace loadgen
