#pragma once

#include <ringlet/options.hpp>

#include "driver/host.hpp"

#include <memory>
#include <vector>

namespace ringlet::detail {

struct chosen_drivers {
  std::vector<std::unique_ptr<driver>> drivers;
  driver_info info;
};

/// Makes that many drivers of one kind: the best that the options and the kernel allow. Throws
/// `std::system_error` if there is none, and `std::invalid_argument` for a bad `RINGLET_DRIVER`.
chosen_drivers choose_drivers(host& machine, const runtime_options& options, unsigned count);

}  // namespace ringlet::detail
