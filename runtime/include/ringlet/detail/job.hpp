#pragma once

#include <ringlet/priority.hpp>

#include <algorithm>
#include <array>
#include <cstddef>

namespace ringlet::detail {

class wait_report;

/// What a worker's queue holds.
class job {
 public:
  virtual void run() noexcept = 0;

  /// For a dump, while it is queued: names the task that it would resume, if no wait does.
  virtual void describe_queued(wait_report& /*report*/) {}

  // Neither may be called while the job is in a list, which then knows its priority.
  priority rank() const noexcept { return rank_; }
  void set_rank(priority rank) noexcept { rank_ = rank; }

 protected:
  ~job() = default;

 private:
  friend class job_list;

  union {
    priority rank_ = priority::normal;
    job* next_;
  };
};

/// Jobs that one thread holds, linked through themselves, in order within each priority.
class job_list {
 public:
  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  std::size_t count(priority rank) const noexcept { return lanes_[index(rank)].size; }

  /// The highest priority that has a job, or else the lowest.
  priority top_rank() const noexcept {
    if (count(priority::high) > 0) return priority::high;
    return count(priority::normal) > 0 ? priority::normal : priority::low;
  }

  void push(job& added) noexcept { attach(index(added.rank_), {&added, &added, 1}); }

  void append(const job_list& more) noexcept {
    for (std::size_t i = 0; i < lanes_.size(); ++i)
      if (more.lanes_[i].size > 0) attach(i, more.lanes_[i]);
  }

  /// The first job of that priority, which must have one.
  job& pop(priority rank) noexcept {
    lane& from = lanes_[index(rank)];
    job& first = *from.first;
    if (--from.size > 0) from.first = first.next_;
    --size_;
    first.rank_ = rank;
    return first;
  }

  job* pop() noexcept { return empty() ? nullptr : &pop(top_rank()); }

  /// Like `pop`, except that normal jobs get one turn in 4 and low ones one in 16 regardless.
  job* pop_fairly() noexcept {
    if (empty()) return nullptr;
    if (count(priority::normal) == size_) [[likely]]
      return &pop(priority::normal);
    ++mixed_turns_;
    if (mixed_turns_ % 16 == 0 && count(priority::low) > 0) return &pop(priority::low);
    if (mixed_turns_ % 4 == 3 && count(priority::normal) > 0) return &pop(priority::normal);
    return pop();
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const lane& each : lanes_) {
      job* next = each.first;
      for (std::size_t left = each.size; left > 0; next = --left > 0 ? next->next_ : nullptr)
        visit(*next);
    }
  }

  /// Splits off `most` jobs, the highest priorities first, or all if there are fewer.
  job_list take(std::size_t most) noexcept {
    job_list taken;
    if (most >= size_) {
      // `mixed_turns_` stays, or the lower priorities of a list that is often taken get no turn.
      std::swap(taken.lanes_, lanes_);
      std::swap(taken.size_, size_);
    }
    while (taken.size_ < most && !empty()) taken.push(pop(top_rank()));
    return taken;
  }

 private:
  struct lane {
    job* first = nullptr;
    job* last = nullptr;
    std::size_t size = 0;
  };

  static std::size_t index(priority rank) noexcept { return static_cast<std::size_t>(rank); }

  void attach(std::size_t to_lane, const lane& more) noexcept {
    lane& to = lanes_[to_lane];
    (to.size == 0 ? to.first : to.last->next_) = more.first;
    to.last = more.last;
    to.size += more.size;
    size_ += more.size;
  }

  std::array<lane, 3> lanes_{};
  std::size_t size_ = 0;
  unsigned mixed_turns_ = 0;
};

}  // namespace ringlet::detail
