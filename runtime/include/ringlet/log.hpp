#pragma once

#include <ringlet/clock.hpp>

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <source_location>
#include <string_view>

namespace ringlet {

/// Receives one line at a time, without a line end or any other control character.
using log_sink = std::function<void(std::string_view line)>;

/// How many reports of one kind reach the sink. The rest are counted, and one line says how many
/// they were: at the first report of any kind after the period, or when the sink is replaced. At
/// exit it goes to standard error, since what the sink refers to may be gone.
struct log_limit {
  std::size_t lines = 20;
  delay period = std::chrono::seconds(10);

  static constexpr log_limit none() noexcept { return {.lines = static_cast<std::size_t>(-1)}; }
};

/// Replaces the process's sink, starts the limit afresh, and returns the old sink. An empty sink,
/// the default, writes to standard error. Calls to a sink never overlap; it must not throw or
/// report.
log_sink set_log_sink(log_sink sink, log_limit limit = {});

/// Tells the operator of a fault that has no caller to be returned to. The line is cut after 4,096
/// bytes. Reports are of one kind if they have the same `origin` and the same type of exception,
/// whatever their text, so a function that reports for its callers should pass their location on.
void report(std::string_view fault,
            std::source_location origin = std::source_location::current()) noexcept;
void report(std::string_view fault, const std::exception_ptr& cause,
            std::source_location origin = std::source_location::current()) noexcept;

/// Passes on a text that the user asked for, such as a task dump: line by line, with no limit on
/// their number or length, and with no report between them.
void log_lines(std::string_view text) noexcept;

}  // namespace ringlet
