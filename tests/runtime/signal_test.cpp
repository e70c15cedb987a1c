#include "support/runtime.hpp"

#include <unistd.h>

#include <csignal>

using namespace ringlet;

TEST_CASE("every set hears a signal, also one from before the wait") {
  signal_set both{SIGUSR1, SIGUSR2};
  signal_set second_only{SIGUSR2};
  raise(SIGUSR1);
  test::run([&]() -> task<> {
    const int early = co_await both.next();
    CHECK(early == SIGUSR1);
    const auto [one, other, sent] =
        co_await when_all(both.next(), second_only.next(), []() -> task<> {
          co_await sleep_for(1ms);
          raise(SIGUSR2);
        });
    CHECK(one == SIGUSR2);
    CHECK(other == SIGUSR2);
  });
}

TEST_CASE("a flood of one signal does not drown another") {
  signal_set signals{SIGUSR1, SIGUSR2};
  for (int i = 0; i < 5000; ++i) raise(SIGUSR1);
  raise(SIGUSR2);
  CHECK(test::run(signals.next()) == SIGUSR1);
  CHECK(test::run(signals.next()) == SIGUSR2);
}

TEST_CASE("a cancelled wait leaves the signal for the next") {
  signal_set signals{SIGUSR1};
  test::run([&]() -> task<> {
    const result<int> none = co_await timeout(1ms, signals.next());
    CHECK(none.error() == std::errc::timed_out);
    raise(SIGUSR1);
    const int number = co_await signals.next();
    CHECK(number == SIGUSR1);
  });
}

TEST_CASE("the last set restores the earlier handling", "[once]") {
  const auto is_ignored = [] {
    struct sigaction now{};
    sigaction(SIGUSR1, nullptr, &now);
    return now.sa_handler == SIG_IGN;
  };
  const auto earlier = signal(SIGUSR1, SIG_IGN);
  {
    const signal_set outer{SIGUSR1};
    {
      const signal_set inner{SIGUSR1};
    }
    CHECK_FALSE(is_ignored());
  }
  CHECK(is_ignored());
  CHECK_THROWS_AS(signal_set({SIGUSR1, SIGKILL}), std::system_error);
  CHECK_THROWS_AS(signal_set({0}), std::system_error);
  CHECK(is_ignored());
  signal(SIGUSR1, earlier);
}
