#pragma once

#include <ringlet/detail/immovable.hpp>
#include <ringlet/detail/intrusive_list.hpp>
#include <ringlet/detail/promise.hpp>

namespace ringlet::detail {

/// The top of a task that runs beside its creator: a spawned task, or a member of a group. As a
/// job, it starts the task.
class root : public job,
             public sink,
             public list_node<root>,
             public allocated_like_frames,
             immovable {
 public:
  void cancel() noexcept { strand_.cancel(); }
  strand& top() noexcept { return strand_; }

 protected:
  explicit root(priority rank) noexcept { set_rank(rank); }
  ~root() = default;

  strand strand_;
};

}  // namespace ringlet::detail
