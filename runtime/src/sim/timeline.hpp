#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/detail/immovable.hpp>
#include <ringlet/random.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ringlet::detail {

/// The true time of a simulation, what is to happen in it, and all its chance. Whatever is due at
/// one instant happens in the order in which it was scheduled.
class timeline : immovable {
 public:
  class event : immovable {
   public:
    bool is_scheduled() const noexcept { return line_ != nullptr; }
    clock::time_point due() const noexcept { return line_->heap_[place_].due; }

    void unschedule() noexcept {
      if (line_) line_->remove(place_);
    }

   protected:
    ~event() { unschedule(); }

   private:
    friend timeline;

    /// A hint that it will probably happen next.
    virtual void is_next() const noexcept {}
    /// It is no longer scheduled, and may destroy itself. It must run no task.
    virtual void happen() noexcept = 0;

    /// Called instead if the simulation ends first, for an event that owns itself.
    virtual void discard() noexcept {}

    timeline* line_ = nullptr;
    std::size_t place_ = 0;
  };

  /// Clocks start here, well clear of zero.
  static constexpr clock::time_point beginning{std::chrono::nanoseconds(std::int64_t{1} << 50)};

  explicit timeline(std::uint64_t seed) noexcept : random(seed) {}
  ~timeline() { discard_all(); }

  clock::time_point now() const noexcept { return now_; }

  /// Moves the event if it is scheduled already. A time that has passed means now.
  void schedule(event& what, clock::time_point due);
  /// For an event that lives until it happens or is discarded, and is never moved. It does not
  /// count as scheduled, so the heap need not touch it to tell it its place.
  void post(event& what, clock::time_point due);

  /// `clock::time_point::max()` if nothing is scheduled.
  clock::time_point next_due() const noexcept {
    return heap_.empty() ? clock::time_point::max() : heap_.front().due;
  }

  /// Jumps to `next_due`, and lets everything happen that is due then.
  void advance() noexcept;

  void discard_all() noexcept;

  random_generator random;

 private:
  struct entry {
    bool is_before(const entry& other) const noexcept {
      return due != other.due ? due < other.due : number < other.number;
    }

    clock::time_point due;
    std::uint64_t number : 63;
    std::uint64_t is_posted : 1;
    event* what;
  };

  event& remove(std::size_t place) noexcept;
  void put(std::size_t place, const entry& item) noexcept;

  /// Fills the gap at `place` with `item`, moving it up or down to where it belongs.
  void settle(std::size_t place, entry item) noexcept;

  clock::time_point now_ = beginning;
  std::uint64_t scheduled_ = 0;
  std::vector<entry> heap_;
};

}  // namespace ringlet::detail
