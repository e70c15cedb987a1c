#include "support/runtime.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace test {
namespace {

std::string variant_name() {
  const char* named = std::getenv("RINGLET_TEST_VARIANT");  // NOLINT(concurrency-mt-unsafe)
  return named ? named : "work-stealing";
}

}  // namespace

std::optional<std::uint64_t> simulation_seed() {
  std::optional<std::uint64_t> chosen;
  if (variant_name() == "simulated")
    ringlet::sim::for_each_seed(1, [&](std::uint64_t seed) { chosen = seed; });
  return chosen;
}

ringlet::runtime_options options(unsigned threads) {
  const std::string variant = variant_name();
  ringlet::runtime_options chosen{.threads = threads};
  if (variant.find("leader") != std::string::npos)
    chosen.mode = ringlet::scheduling::leader_followers;
  if (variant.starts_with("epoll")) chosen.driver = ringlet::io_driver::epoll;

  if (variant == "leader-before") {
    chosen.rotation = ringlet::hand_over::before_handling;
  } else if (variant == "leader-after") {
    chosen.rotation = ringlet::hand_over::after_handling;
  } else if (variant.ends_with("-cramped")) {
    chosen.leaders = std::min(2U, threads);
    chosen.optional_kernel_features = variant != "oldest-kernel-cramped";
    chosen.ring_entries = 4;
    chosen.receive_buffers = 2;
  } else if (variant != "work-stealing" && variant != "leader-adaptive" && variant != "epoll") {
    throw std::invalid_argument("there is no test variant " + variant);
  }
  return chosen;
}

task<> forever() { co_await ringlet::sleep_for(ringlet::delay::forever()); }

task<long> fib(int n) {
  if (n < 2) co_return n;
  auto [a, b] = co_await ringlet::when_all(fib(n - 1), fib(n - 2));
  co_return a + b;
}

task<> parked(std::atomic<int>& live) {
  const tracked alive(live);
  co_await forever();
}

std::uint64_t total(const ringlet::runtime& runtime,
                    std::uint64_t ringlet::worker_metrics::* field) {
  std::uint64_t sum = 0;
  for (const ringlet::worker_metrics& each : runtime.metrics().workers) sum += each.*field;
  return sum;
}

captured_log::captured_log()
    : earlier_(ringlet::set_log_sink(
          [this](std::string_view line) {
            const std::scoped_lock guard(mutex_);
            lines_.emplace_back(line);
          },
          ringlet::log_limit::none())) {}

captured_log::~captured_log() { ringlet::set_log_sink(std::move(earlier_)); }

std::vector<std::string> captured_log::lines() const {
  const std::scoped_lock guard(mutex_);
  return lines_;
}

}  // namespace test
