#pragma once

#include <ringlet/detail/compiler.hpp>

#include <cstddef>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

namespace ringlet {

/// A spawned task, a member of a group, or a child of `when_all` or `when_any`.
struct task_info {
  /// From `named`, if it has one. Names within names are joined by a slash.
  std::string name;

  /// Its parent is the last task before it whose depth is one less. Spawned tasks have zero.
  std::size_t depth = 0;

  /// For people, like "waits for room in a channel".
  std::string state;

  /// Where each coroutine of its chain is suspended, the outermost first. If it is running, the
  /// last one is the await that its worker passed last, and some before that may be missing.
  std::vector<std::source_location> awaits;

  /// The worker that is running it, if one is.
  std::optional<unsigned> worker;
};

/// The tasks of a runtime. Nothing is stopped for it, so different tasks are seen at slightly
/// different times. Children of `when_all` are listed once their parent has had to wait for them.
struct task_dump {
  /// A paragraph for each task, indented by its depth, with control characters in names escaped.
  std::string to_string() const;

  std::vector<task_info> tasks;
};

/// For the calling task's runtime. Throws `std::logic_error` on a thread that is not a worker,
/// which can use `runtime::dump_tasks`.
task_dump dump_tasks();

}  // namespace ringlet
