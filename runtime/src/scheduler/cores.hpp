#pragma once

#include <pthread.h>
#include <sched.h>

#include <array>
#include <filesystem>
#include <optional>
#include <system_error>
#include <vector>

namespace ringlet::detail {

class core_mask {
 public:
  /// Throws `std::system_error`.
  static core_mask of_this_thread();
  static core_mask only(unsigned core) noexcept;

  std::vector<unsigned> cores() const;
  [[nodiscard]] std::error_code apply_to(pthread_t thread) const noexcept;

 private:
  std::array<cpu_set_t, 8> bits_{};  // Linux supports 8,192 cores at most.
};

/// The cores in the calling thread's affinity mask.
std::vector<unsigned> allowed_cores();

/// The cores' worth of time that the process's cgroups allow, rounded up, if there is a quota.
/// `root` is where /proc and /sys are.
std::optional<unsigned> core_quota(const std::filesystem::path& root = "/");

/// The smaller of the two.
unsigned usable_cores();

}  // namespace ringlet::detail
