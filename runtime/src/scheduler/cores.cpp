#include "scheduler/cores.hpp"

#include <algorithm>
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

core_mask core_mask::of_this_thread() {
  core_mask mask;
  if (sched_getaffinity(0, sizeof mask.bits_, mask.bits_.data()) != 0)
    throw std::system_error(errno, std::system_category(), "cannot read the affinity mask");
  return mask;
}

core_mask core_mask::only(unsigned core) noexcept {
  core_mask mask;
  CPU_SET_S(core, sizeof mask.bits_, mask.bits_.data());
  return mask;
}

std::vector<unsigned> core_mask::cores() const {
  std::vector<unsigned> found;
  for (unsigned core = 0; core < 8 * sizeof bits_; ++core)
    if (CPU_ISSET_S(core, sizeof bits_, bits_.data())) found.push_back(core);
  return found;
}

std::error_code core_mask::apply_to(pthread_t thread) const noexcept {
  return {pthread_setaffinity_np(thread, sizeof bits_, bits_.data()), std::system_category()};
}

std::vector<unsigned> allowed_cores() { return core_mask::of_this_thread().cores(); }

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
