#include "scheduler/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

namespace ringlet::detail {
namespace {

namespace fs = std::filesystem;

/// No quota is written "max" in version 2 of cgroups, and -1 in version 1.
std::optional<unsigned> quota_of(const fs::path& group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

}  // namespace

std::vector<unsigned> allowed_cores() {
  std::array<cpu_set_t, 8> mask{};  // Linux supports 8,192 cores at most.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0)
    throw std::system_error(errno, std::system_category(), "cannot read the affinity mask");
  std::vector<unsigned> cores;
  for (unsigned core = 0; core < 8 * sizeof mask; ++core)
    if (CPU_ISSET_S(core, sizeof mask, mask.data())) cores.push_back(core);
  return cores;
}

std::optional<unsigned> core_quota(const fs::path& root) {
  std::optional<unsigned> lowest;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");

    // Every ancestor's quota applies. A container sees its own group as the mount's root.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      const std::optional<unsigned> quota = quota_of(mount / group);
      if (quota && (!lowest || *quota < *lowest)) lowest = quota;
      if (group.empty()) break;
    }
  }
  return lowest;
}

unsigned usable_cores() {
  const auto allowed = static_cast<unsigned>(allowed_cores().size());
  return std::min(allowed, core_quota().value_or(allowed));
}

}  // namespace ringlet::detail
