#pragma once

#include <ringlet/detail/compiler.hpp>

#include <exception>
#include <functional>
#include <string_view>

namespace ringlet {

/// Receives one line at a time, without a line end or any other control character.
using log_sink = std::function<void(std::string_view line)>;

/// Replaces the process's sink and returns the old one. An empty sink, the default, writes to
/// standard error. Calls to a sink never overlap; it must not throw or report.
log_sink set_log_sink(log_sink sink);

/// Tells the operator of a fault that has no caller to be returned to.
void report(std::string_view fault) noexcept;
void report(std::string_view fault, const std::exception_ptr& cause) noexcept;

/// Passes on a text that the user asked for, such as a task dump: line by line, with no limit on
/// their number or length, and with no report between them.
void log_lines(std::string_view text) noexcept;

}  // namespace ringlet
