#include <ringlet/detail/immovable.hpp>
#include <ringlet/sim/sweep.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace ringlet::sim {
namespace {

constexpr std::array fatal_signals{SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

/// What to say if this thread's test fails.
constinit thread_local std::string_view advice;

void give_advice() noexcept { std::ignore = write(STDERR_FILENO, advice.data(), advice.size()); }

/// Gives the advice when a fatal signal comes, while any thread has one of these.
class last_words : detail::immovable {
 public:
  last_words() {
    const std::scoped_lock guard(mutex);
    if (users++ > 0) return;
    struct sigaction speaking{};
    speaking.sa_sigaction = on_signal;
    speaking.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (const int number : fatal_signals) sigaction(number, &speaking, &earlier.at(number));
  }

  ~last_words() {
    advice = outer_advice_;
    const std::scoped_lock guard(mutex);
    if (--users == 0) restore();
  }

 private:
  static void restore() noexcept {
    for (const int number : fatal_signals) sigaction(number, &earlier[number], nullptr);
  }

  static void on_signal(int number, siginfo_t* origin, void* /*context*/) {
    give_advice();
    restore();
    if (origin->si_code <= 0) raise(number);  // A fault comes again by itself.
  }

  static inline std::mutex mutex;
  static inline unsigned users = 0;
  static inline std::array<struct sigaction, NSIG> earlier{};

  std::string_view outer_advice_ = advice;
};

std::optional<std::uint64_t> seed_to_replay() {
  const char* variable = std::getenv("RINGLET_SEED");  // NOLINT(concurrency-mt-unsafe)
  std::string_view text = variable ? variable : "";
  constexpr std::string_view blanks = " \t\r\n";
  if (text.find_first_not_of(blanks) == std::string_view::npos) return std::nullopt;
  text = text.substr(0, text.find_last_not_of(blanks) + 1).substr(text.find_first_not_of(blanks));

  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error != std::errc() || end != text.end())
    throw std::invalid_argument(
        fmt::format("RINGLET_SEED must be a number from 0 to 2^64 - 1, but is {:?}", text));
  return seed;
}

}  // namespace

void for_each_seed(std::uint64_t count, const std::function<void(std::uint64_t)>& test) {
  const std::optional<std::uint64_t> replayed = seed_to_replay();
  std::string line;
  const last_words on_crash;
  for (std::uint64_t run = 0; run < (replayed ? 1 : count); ++run) {
    const std::uint64_t seed = replayed.value_or(run + 1);
    line = fmt::format("ringlet: seed {0} failed; replay it with RINGLET_SEED={0}\n", seed);
    advice = line;
    try {
      test(seed);
    } catch (...) {
      give_advice();
      throw;
    }
  }
}

}  // namespace ringlet::sim
