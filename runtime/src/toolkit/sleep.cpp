#include <ringlet/sleep.hpp>

namespace ringlet::detail {

operation::status sleep_operation::advance(bool cancelled) noexcept {
  if (cancelled) return status::withdrawn;
  if (timer_.was_armed() || until_.is_in_the_past()) return status::done;
  timer_.deadline = until_.resolve();
  timer_.arm(*this);
  return status::waiting;
}

void sleep_operation::interrupt() noexcept {
  if (timer_.disarm()) wake();
}

}  // namespace ringlet::detail
