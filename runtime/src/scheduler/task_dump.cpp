#include <ringlet/task_dump.hpp>

#include "scheduler/task_walk.hpp"
#include "scheduler/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace ringlet {

std::string task_dump::to_string() const {
  constexpr std::size_t deepest_indent = 32;  // Or a deep tree's text would grow with its square.
  std::string text;
  const auto out = std::back_inserter(text);
  for (const task_info& task : tasks) {
    const std::string indent(2 * std::min(task.depth, deepest_indent), ' ');
    const std::string name = task.name.empty() ? "" : fmt::format(" {:?}", task.name);
    fmt::format_to(out, "{}task{} ", indent, name);
    // A blocking call's name is the user's text too.
    std::ranges::replace_copy_if(task.state, out, [](unsigned char c) { return c < ' '; }, ' ');
    text += '\n';
    for (const std::source_location& at : task.awaits)
      fmt::format_to(out, "{}    at {}:{} in {}\n", indent, at.file_name(), at.line(),
                     at.function_name());
  }
  return text;
}

task_dump dump_tasks() {
  const detail::worker* self = detail::this_thread.self;
  if (!self)
    throw std::logic_error("dump_tasks was called outside a task: use runtime::dump_tasks");
  return detail::dump_tasks_of(self->owner());
}

}  // namespace ringlet
