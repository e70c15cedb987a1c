#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace ringlet::detail {

/// The cores in the calling thread's affinity mask.
std::vector<unsigned> allowed_cores();

/// The cores' worth of time that the process's cgroups allow, rounded up, if there is a quota.
/// `root` is where /proc and /sys are.
std::optional<unsigned> core_quota(const std::filesystem::path& root = "/");

/// The smaller of the two.
unsigned usable_cores();

}  // namespace ringlet::detail
