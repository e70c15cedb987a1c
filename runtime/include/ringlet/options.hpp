#pragma once

#include <ringlet/clock.hpp>

#include <chrono>
#include <cstdint>
#include <string>

namespace ringlet {

/// Who waits on which ring. Tasks are written the same for both.
enum class scheduling : std::uint8_t {
  work_stealing,     ///< Each worker has a ring of its own.
  leader_followers,  ///< Workers share a ring, and take turns at waiting on it.
};

/// When a leader that has taken a batch of completions wakes the next leader.
enum class hand_over : std::uint8_t {
  adaptive,         ///< Before handling while handlers are slow, and otherwise only now and then.
  before_handling,  ///< The ring is watched while the batch is handled.
  after_handling,   ///< One thread works at a time, unless it is backed up or stuck.
};

/// How a runtime talks to the kernel. Tasks are written the same for all.
enum class io_driver : std::uint8_t {
  automatic,  ///< What `RINGLET_DRIVER` names, or else io_uring unless the kernel refuses it.
  io_uring,
  epoll,
  simulated,  ///< That of a `sim::world`. A `runtime` cannot have it.
};

struct driver_info {
  io_driver kind;
  std::string reason;  ///< For people: why it is this one.
};

/// For the threads that run `blocking` calls.
struct blocking_options {
  /// From 1 to 32,768. They are started as calls need them.
  unsigned max_threads = 256;

  /// How many calls may wait for a thread, from 1 to 2^24. A shutdown still runs those. Further
  /// tasks wait for room.
  unsigned queue_limit = 4096;

  /// A thread that has had nothing to do for this long ends.
  delay idle_timeout = std::chrono::seconds(10);
};

struct runtime_options {
  /// Workers, at most 1,024. Zero: one for each core that the affinity mask and the cgroup's quota
  /// allow.
  unsigned threads = 0;

  scheduling mode = scheduling::work_stealing;

  /// For leader/followers mode.
  hand_over rotation = hand_over::adaptive;

  /// For leader/followers mode: the rings, each with a leader and its share of the other workers.
  unsigned leaders = 1;

  /// Binds each worker to one core of the affinity mask.
  bool pin_threads = false;

  /// The size of each ring's submission queue, from 1 to 32,768. It limits how many operations one
  /// system call carries, not how many can be pending.
  unsigned ring_entries = 1024;

  /// The most receive buffers of 2 KiB that a ring may have, from 1 to 32,768. It may have a
  /// sixteenth as many of 64 KiB. Memory is used only as the load needs it.
  unsigned receive_buffers = 16384;

  /// False: use nothing that Linux 6.1 lacks, and no `membarrier`, even where they are available.
  bool optional_kernel_features = true;

  blocking_options blocking{};

  io_driver driver = io_driver::automatic;

  /// A task that holds a worker for this long without letting others run is reported, by its name
  /// and last await. At least 1 ms; `delay::forever()` turns it off.
  delay stall_threshold = std::chrono::seconds(1);

  /// A signal, such as `SIGQUIT`, on which a dump of all tasks goes to the log, even if every
  /// worker is stuck. Zero: none.
  int dump_signal = 0;
};

}  // namespace ringlet
