#pragma once

#include "driver/driver.hpp"

#include <memory>

namespace ringlet::detail {

/// Throws `std::system_error` if the kernel refuses.
std::unique_ptr<driver> make_epoll_driver(const driver_options& options);

}  // namespace ringlet::detail
