#pragma once

#include <ringlet/io/descriptor.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ringlet {

/// Where one of a child's standard streams leads.
enum class stdio : std::uint8_t { inherit, pipe, null };

struct process_options {
  stdio input = stdio::inherit;
  stdio output = stdio::inherit;
  stdio errors = stdio::inherit;

  /// The child's working directory, if not this process's.
  std::optional<std::string> directory{};

  /// All of its variables, as `NAME=value`, if not this process's.
  std::optional<std::vector<std::string>> environment{};
};

/// One of the two is set.
struct exit_status {
  bool success() const noexcept { return code == 0; }

  std::optional<int> code;
  std::optional<int> signal;
};

/// A child process. Destroying it kills the child with `SIGKILL`, unless that has ended, so that a
/// cancelled task leaves none behind. It needs Linux 5.3, and `SIGCHLD` must not be ignored.
class process {
 public:
  /// Starts the program `command[0]`, which is looked for in `PATH`, with the other words as its
  /// arguments. No shell sees them. Cancelling it starts none, or delivers the one that started.
  static task<result<process>> spawn(std::vector<std::string> command,
                                     process_options options = {});

  process(process&& other) noexcept;
  process& operator=(process&& other) noexcept;
  ~process();

  /// This side of each stream that is a `stdio::pipe`. Close the input to end it, and read the
  /// outputs while you write and wait, or a child that fills one waits for ever.
  io::descriptor& input() const noexcept;
  io::descriptor& output() const noexcept;
  io::descriptor& errors() const noexcept;

  /// Waits for the child's end; later calls yield the same. Cancelling it leaves the child running.
  task<result<exit_status>> wait() const;

  /// It does nothing to a child that has ended. Any thread may call it.
  result<> send_signal(int number = SIGTERM) const noexcept;

  int id() const noexcept;

 private:
  class child;

  explicit process(std::unique_ptr<child> started) noexcept;
  child& state() const noexcept;

  std::unique_ptr<child> child_;
};

}  // namespace ringlet
