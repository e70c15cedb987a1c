#include <ringlet/log.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <typeinfo>
#include <utility>

namespace ringlet {
namespace {

constexpr std::size_t longest_report = 4096;

/// An exception's message may quote a peer, who must not be able to forge a line.
std::string make_line(std::string_view text, std::size_t longest) {
  std::string line;
  std::size_t taken = 0;
  for (; taken < text.size(); ++taken) {
    const auto byte = static_cast<unsigned char>(text[taken]);
    const bool is_control = byte < 0x20 || byte == 0x7f;
    // The first byte of a UTF-8 character needs room for those that follow it.
    const std::size_t room = is_control || byte >= 0xc0 ? 4 : 1;
    if (line.size() + room > longest) break;
    if (is_control) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += text[taken];
    }
  }
  if (taken < text.size()) line += fmt::format("... ({} more bytes)", text.size() - taken);
  return line;
}

void write(const log_sink& sink, const std::string& line) {
  if (sink) {
    sink(line);
  } else {
    std::fprintf(stderr, "ringlet: %s\n", line.c_str());
  }
}

/// Lets so many lines of each kind through in the period that the first of them begins. Kinds come
/// from the program's source and never from its input, so their number is bounded.
class repeat_limiter {
 public:
  explicit repeat_limiter(log_limit limit = {}) noexcept : limit_(limit) {}

  void pass(std::string kind, std::string line, const log_sink& sink) {
    const clock::time_point now = clock::now();
    std::erase_if(periods_, [&](const auto& entry) {
      const period& each = entry.second;
      // The clock goes back when a simulation begins or ends.
      const bool is_over = now < each.began || now - each.began >= limit_.period.length();
      if (is_over) each.tell_dropped(sink);
      return is_over;
    });

    period& current = periods_.try_emplace(std::move(kind), period{.began = now}).first->second;
    if (current.passed < limit_.lines) {
      ++current.passed;
      write(sink, line);
    } else {
      ++current.dropped;
      current.last_dropped = std::move(line);
    }
  }

  void flush(const log_sink& sink) {
    for (const auto& [kind, each] : periods_) each.tell_dropped(sink);
    periods_.clear();
  }

 private:
  struct period {
    void tell_dropped(const log_sink& sink) const {
      if (dropped > 0)
        write(sink, fmt::format("dropped {} more like this: {}", dropped, last_dropped));
    }

    clock::time_point began;
    std::size_t passed = 0;
    std::uint64_t dropped = 0;
    std::string last_dropped{};
  };

  log_limit limit_;
  std::map<std::string, period> periods_;  ///< By kind.
};

struct log_state {
  std::recursive_mutex mutex;  ///< A sink may call `exit`.
  log_sink sink;
  repeat_limiter limiter;
};

log_state& state() {
  // Never destroyed: a runtime with static storage may report while the program exits.
  static auto* const instance = new log_state;
  return *instance;
}

/// Unlike an `atexit` handler, it runs after the destructors of such runtimes.
[[gnu::destructor]] void flush_at_exit() {
  const std::scoped_lock guard(state().mutex);
  state().limiter.flush({});
}

void report_kind(std::string_view text, std::source_location origin, const char* exception_type) {
  std::string kind = fmt::format("{}:{}:{} {}", origin.file_name(), origin.line(), origin.column(),
                                 exception_type);
  std::string line = make_line(text, longest_report);
  const std::scoped_lock guard(state().mutex);
  state().limiter.pass(std::move(kind), std::move(line), state().sink);
}

}  // namespace

log_sink set_log_sink(log_sink sink, log_limit limit) {
  const std::scoped_lock guard(state().mutex);
  std::exchange(state().limiter, repeat_limiter(limit)).flush(state().sink);
  return std::exchange(state().sink, std::move(sink));
}

void report(std::string_view fault, std::source_location origin) noexcept {
  report_kind(fault, origin, "");
}

void report(std::string_view fault, const std::exception_ptr& cause,
            std::source_location origin) noexcept {
  try {
    if (cause) std::rethrow_exception(cause);
    report(fault, origin);
  } catch (const std::exception& error) {
    report_kind(fmt::format("{}: {}", fault, error.what()), origin, typeid(error).name());
  } catch (...) {
    report_kind(fmt::format("{}: an exception that is not a std::exception", fault), origin, "?");
  }
}

void log_lines(std::string_view text) noexcept {
  const std::scoped_lock guard(state().mutex);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    write(state().sink, make_line(line, std::string::npos));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

}  // namespace ringlet
