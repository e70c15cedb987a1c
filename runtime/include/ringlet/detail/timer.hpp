#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/intrusive_list.hpp>
#include <ringlet/detail/strand.hpp>

#include <cstdint>

namespace ringlet::detail {

class reactor;

/// Queues a job at a deadline.
class timer : public list_node<timer> {
 public:
  /// On a worker.
  void arm(job& when_due) noexcept;

  /// On any thread, after `arm`. False if the job has been queued, or is about to be.
  bool disarm() noexcept;

  bool was_armed() const noexcept { return owner_ != nullptr; }

  clock::time_point deadline;
  job* due = nullptr;

 private:
  reactor* owner_ = nullptr;
};

}  // namespace ringlet::detail
