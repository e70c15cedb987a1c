#include "support/runtime.hpp"

#include <array>
#include <memory>

using namespace ringlet;

TEST_CASE("select takes from exactly one ready source, and starves none") {
  auto [left, from_left] = make_channel<int>(200);
  auto [right, from_right] = make_channel<int>(200);
  for (int i = 0; i < 200; ++i) {
    left.try_send(i).value();
    right.try_send(i).value();
  }
  const auto wins = test::run([&]() -> task<std::array<std::size_t, 3>> {
    std::array<std::size_t, 3> counts{};
    for (int i = 0; i < 200; ++i) {
      const auto chosen =
          co_await select(from_left.receive(), from_right.receive(), sleep_until(clock::now()));
      ++counts.at(chosen.index());
    }
    co_return counts;
  });
  CHECK(std::ranges::min(wins) > 20);
  CHECK(from_left.size() == 200 - wins[0]);
  CHECK(from_right.size() == 200 - wins[1]);
}

TEST_CASE("racing selects on both ends deliver every item once") {
  using boxed = std::unique_ptr<int>;
  constexpr int each = 1500;
  auto [left, from_left] = make_channel<boxed>(1);
  auto [right, from_right] = make_channel<boxed>(2);
  std::vector<std::atomic<int>> seen(std::size_t{3} * each);
  latch all_seen(seen.size());

  const auto produce = [&](int first) -> task<> {
    for (int i = first; i < first + each; ++i) {
      auto item = std::make_unique<int>(i);
      // NOLINTBEGIN(bugprone-use-after-move): only the winner moves it.
      while (item)
        co_await select(left.send(std::move(item)), right.send(std::move(item)), sleep_for(5us));
      // NOLINTEND(bugprone-use-after-move)
    }
  };
  const auto consume = [&]() -> task<> {
    for (int tries = 0;; ++tries) {
      auto chosen = co_await timeout(
          (tries % 9) * 3us, select(from_left.receive(), from_right.receive(), all_seen.wait()));
      if (!chosen) continue;
      if (chosen->index() == 2) co_return;
      ++seen[*(chosen->index() == 0 ? std::get<0>(*chosen) : std::get<1>(*chosen)).value()];
      all_seen.count_down();
    }
  };
  runtime rt(test::options());
  std::vector<join_handle<>> tasks;
  for (int i = 0; i < 3; ++i) {
    tasks.push_back(rt.spawn(produce(i * each)));
    tasks.push_back(rt.spawn(consume));
  }
  rt.block_on(when_all(tasks));
  CHECK(std::count(seen.begin(), seen.end(), 1) == 3L * each);
}

TEST_CASE("select reports a closed channel, and takes a lock only if that wins") {
  test::run([]() -> task<> {
    auto [out, in] = make_channel<int>(1);
    mutex lock;
    permit held = co_await lock.lock();
    out.close();
    const auto closed = co_await select(lock.lock(), in.receive());
    CHECK(std::get<1>(closed).error() == errc::channel_closed);

    held.release();
    const auto locked = co_await select(lock.lock(), sleep_for(1h));
    CHECK(std::get<0>(locked));
    CHECK_FALSE(lock.try_lock());
  });
}

TEST_CASE("an interval keeps its phase, counts the ticks that it skips, and loses none") {
  test::run([]() -> task<> {
    const clock::time_point start = clock::now();
    interval ticks(start - 10'500ms, 1s);
    const std::uint64_t overdue = co_await ticks.next();
    CHECK(overdue >= 11);
    CHECK(overdue <= 11 + static_cast<std::uint64_t>((clock::now() - start + 500ms) / 1s));

    const clock::time_point origin = clock::now();
    interval quick(origin + 300us, 300us);
    clock::rep counted = 0;
    while (counted < 50) {
      const auto chosen = co_await select(quick.next(), sleep_for(100us));
      if (chosen.index() == 0) counted += static_cast<clock::rep>(std::get<0>(chosen));
    }
    const clock::time_point before = clock::now();
    counted += static_cast<clock::rep>(co_await quick.next());
    CHECK(counted >= (before - origin) / 300us);
    CHECK(counted <= (clock::now() - origin) / 300us);
  });
  CHECK_THROWS_AS(interval(0s), std::invalid_argument);
}
