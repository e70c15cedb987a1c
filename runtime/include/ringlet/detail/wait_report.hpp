#pragma once

#include <ringlet/clock.hpp>

#include <string_view>

namespace ringlet::detail {

class biased_lock;
class promise_base;
class strand;

/// What a job or a wait tells a dump about itself. It is asked under the lock that keeps it alive,
/// and may read only what does not change while it waits.
class wait_report {
 public:
  /// The innermost coroutine of the chain that is suspended in it.
  virtual void suspends(const promise_base& task) = 0;

  /// The task is a spawned one that no registry lists yet.
  virtual void has_not_started() = 0;

  /// Each call adds an alternative. `what` follows "waits for", and `detail` follows that.
  virtual void waits_for(std::string_view what, std::string_view detail = {}) = 0;
  virtual void waits_for_socket(std::string_view what, int descriptor) = 0;
  virtual void waits_until(clock::time_point deadline) = 0;

  /// The task goes on in `inner`, as in a call.
  virtual void continues_in(strand& inner, std::string_view name = {}) = 0;

  /// A child that may have ended.
  virtual void joins(strand& child) = 0;

  /// Takes a lock until the members have been looked at, and names one of them.
  virtual void hold(biased_lock& members_lock) = 0;
  virtual void has_member(strand& member) = 0;

 protected:
  ~wait_report() = default;
};

}  // namespace ringlet::detail
