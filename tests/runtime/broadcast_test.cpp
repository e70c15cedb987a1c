#include "support/runtime.hpp"

using namespace ringlet;

TEST_CASE("every receiver of a broadcast gets every item, or is told what it missed") {
  constexpr int count = 5000;
  const std::size_t capacity = GENERATE(4, 5000);
  auto [out, in] = make_broadcast<int>(capacity);
  const auto listen = [&](broadcast_receiver<int> own) -> task<bool> {
    int expected = 0;
    for (std::uint64_t missed = 0;;) {
      const result<int> item = co_await own.receive();
      if (item.error() == errc::channel_closed) co_return expected == count;
      if (item && *item != expected++) co_return false;
      if (!item && capacity == count) co_return false;
      if (!item) expected += static_cast<int>(own.missed() - std::exchange(missed, own.missed()));
    }
  };
  const auto speak = [](broadcast_sender<int> own) -> task<> {
    for (int i = 0; i < count; ++i) {
      own.send(i).value();
      if (i % 7 == 0) co_await yield();
    }
  };
  auto [a, b, c, nothing] =
      test::run(when_all(listen(in), listen(in), listen(in), speak(std::move(out))));
  CHECK(a);
  CHECK(b);
  CHECK(c);
}

TEST_CASE("a subscriber starts at the present, also when all others have left", "[once]") {
  auto [out, in] = make_broadcast<std::string>(2);
  for (const char* word : {"a", "b", "c"}) out.send(word).value();
  CHECK(in.try_receive().error() == errc::lagged);
  CHECK(in.missed() == 1);
  CHECK(in.try_receive().value() == "b");

  in = {};
  in = out.subscribe();
  CHECK(in.try_receive().error() == errc::channel_empty);
  out.send("d").value();
  out.close();
  CHECK(out.send("e").error() == errc::channel_closed);
  CHECK(in.try_receive().value() == "d");
  CHECK(in.try_receive().error() == errc::channel_closed);
}

TEST_CASE("a watcher skips to the latest value, and sees the last one") {
  auto [out, in] = make_watch<int>(0);
  CHECK(in.try_changed().error() == errc::channel_empty);
  CHECK(out.subscribe().latest() == 0);

  const std::jthread writer([out = std::move(out)]() mutable {
    const watch_sender<int> own = std::move(out);
    for (int i = 1; i <= 10'000; ++i) own.send(i);
  });
  const int last = test::run([&]() -> task<int> {
    int seen = 0;
    while (auto value = co_await in.changed()) {
      if (*value <= seen) co_return -1;
      seen = *value;
    }
    co_return seen;
  });
  CHECK(last == 10'000);
  CHECK(in.latest() == 10'000);
}
