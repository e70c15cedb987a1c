#include <ringlet/log.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <string>
#include <utility>

namespace ringlet {
namespace {

struct log_state {
  std::mutex mutex;
  log_sink sink;
};

log_state& state() {
  // Never destroyed: a runtime with static storage may report while the program exits.
  static auto* const instance = new log_state;
  return *instance;
}

/// An exception's message may quote a peer, who must not be able to forge a line.
std::string escape_controls(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += c;
    }
  }
  return line;
}

std::string describe(const std::exception_ptr& cause) {
  try {
    std::rethrow_exception(cause);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

void write(const std::string& line) {
  if (state().sink) {
    state().sink(line);
  } else {
    std::fprintf(stderr, "ringlet: %s\n", line.c_str());
  }
}

}  // namespace

log_sink set_log_sink(log_sink sink) {
  const std::scoped_lock guard(state().mutex);
  return std::exchange(state().sink, std::move(sink));
}

void report(std::string_view fault) noexcept {
  const std::string line = escape_controls(fault);
  const std::scoped_lock guard(state().mutex);
  write(line);
}

void report(std::string_view fault, const std::exception_ptr& cause) noexcept {
  report(fmt::format("{}: {}", fault, describe(cause)));
}

void log_lines(std::string_view text) noexcept {
  const std::scoped_lock guard(state().mutex);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    write(escape_controls(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

}  // namespace ringlet
