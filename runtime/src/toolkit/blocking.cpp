#include <ringlet/blocking.hpp>

#include "toolkit/runtime_core.hpp"

namespace ringlet::detail {

operation::status blocking_job::advance(bool /*cancelled*/) noexcept {
  if (pool_) return stage_ == stage::dropped ? status::withdrawn : status::done;
  pool_ = &runtime_core::current().blocking;
  this_thread.self->spinning().expect_thread();
  return pool_->submit(*this) ? status::waiting : status::done;
}

void blocking_job::interrupt() noexcept { pool_->drop_unless_started(*this); }

}  // namespace ringlet::detail
