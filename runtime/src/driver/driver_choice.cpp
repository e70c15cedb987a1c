#include "driver/driver_choice.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace ringlet::detail {
namespace {

/// Below this, epoll is the better choice.
constexpr unsigned fewest_entries = 16;

driver_info demand_of(const runtime_options& options) {
  if (options.driver != io_driver::automatic) return {options.driver, "the options demand it"};
  const char* name = std::getenv("RINGLET_DRIVER");  // NOLINT(concurrency-mt-unsafe)
  const auto is = [name](const char* other) { return strcasecmp(name, other) == 0; };
  if (!name || is("") || is("auto")) return {io_driver::automatic, {}};
  if (!is("io_uring") && !is("epoll"))
    throw std::invalid_argument(fmt::format(
        "RINGLET_DRIVER must be io_uring, epoll or auto, but is {:?}", std::string_view(name)));
  return {is("epoll") ? io_driver::epoll : io_driver::io_uring, "RINGLET_DRIVER demands it"};
}

/// A closed ring counts as locked memory until the kernel gets round to freeing it.
constexpr clock::duration time_to_free_a_ring = std::chrono::milliseconds(200);

std::unique_ptr<driver> make_one(host& machine, const driver_options& options,
                                 clock::time_point patient_until) {
  for (;; std::this_thread::sleep_for(time_to_free_a_ring / 20)) {
    try {
      return machine.make_driver(options);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::not_enough_memory || clock::now() >= patient_until) throw;
    }
  }
}

chosen_drivers make_all(host& machine, const runtime_options& options, unsigned count,
                        driver_info info, clock::time_point patient_until = {}) {
  chosen_drivers made{.drivers = {}, .info = std::move(info)};
  for (unsigned i = 0; i < count; ++i) {
    const driver_options of_this{.kind = made.info.kind,
                                 .entries = options.ring_entries,
                                 .receive_buffers = options.receive_buffers,
                                 .shared = i + count < options.threads,
                                 .optional_kernel_features = options.optional_kernel_features};
    made.drivers.push_back(make_one(machine, of_this, patient_until));
  }
  return made;
}

/// Some kernels count rings as locked memory, of which containers often allow little.
chosen_drivers make_rings(host& machine, runtime_options options, unsigned count,
                          std::string reason) {
  for (clock::time_point patient_until;; patient_until = clock::now() + time_to_free_a_ring) {
    try {
      return make_all(machine, options, count, {io_driver::io_uring, reason}, patient_until);
    } catch (const std::system_error& error) {
      options.ring_entries /= 4;
      options.receive_buffers = (options.receive_buffers + 3) / 4;
      if (error.code() != std::errc::not_enough_memory || options.ring_entries < fewest_entries)
        throw;
      reason =
          fmt::format("its rings have only {} entries: {}", options.ring_entries, error.what());
    }
  }
}

}  // namespace

chosen_drivers choose_drivers(host& machine, const runtime_options& options, unsigned count) {
  const driver_info demand = demand_of(options);
  if (demand.kind == io_driver::epoll || demand.kind == io_driver::simulated)
    return make_all(machine, options, count, demand);
  if (demand.kind == io_driver::io_uring) return make_rings(machine, options, count, demand.reason);
  try {
    return make_rings(machine, options, count, "the kernel allows it");
  } catch (const std::system_error& refusal) {
    return make_all(machine, options, count, {io_driver::epoll, refusal.what()});
  }
}

}  // namespace ringlet::detail
