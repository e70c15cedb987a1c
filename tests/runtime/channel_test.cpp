#include "support/runtime.hpp"

#include <memory>
#include <numeric>

using namespace ringlet;

namespace {

using boxed = std::unique_ptr<int>;

task<> send_range(sender<int> out, int first, int last) {
  for (int i = first; i < last; ++i) (co_await out.send(i)).value();
}

task<std::vector<int>> receive_all(receiver<int> in) {
  std::vector<int> items;
  while (auto item = co_await in.receive()) items.push_back(*item);
  co_return items;
}

std::vector<int> count_to(int end) {
  std::vector<int> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

TEST_CASE("a channel keeps the order, and closes when its senders are gone") {
  const std::size_t capacity = GENERATE(1, 3, 1024);
  auto [out, in] = make_channel<int>(capacity);
  auto [nothing, items] = test::run(when_all(send_range(std::move(out), 0, 5000), receive_all(in)));
  CHECK(items == count_to(5000));
}

TEST_CASE("each item reaches one of many receivers, from tasks and threads alike") {
  constexpr int each = 3000;
  runtime rt(test::options());
  auto [out, in] = make_channel<int>(GENERATE(1, 16));
  std::vector<join_handle<std::vector<int>>> receivers;
  for (int i = 0; i < 3; ++i) {
    rt.spawn(send_range(out, i * each, (i + 1) * each)).detach();
    receivers.push_back(rt.spawn(receive_all(in)));
  }
  const std::jthread producer([out = std::move(out)]() mutable {
    const sender<int> own = std::move(out);
    for (int i = 3 * each; i < 4 * each; ++i) own.send(i).get().value();
  });

  std::vector<int> items;
  while (auto item = in.receive().get()) items.push_back(*item);
  for (auto& handle : receivers) std::ranges::copy(handle.get(), std::back_inserter(items));
  std::ranges::sort(items);
  CHECK(items == count_to(4 * each));
}

TEST_CASE("the try forms say why they failed, and leave the item", "[once]") {
  auto [out, in] = make_channel<boxed>(1);
  CHECK(in.try_receive().error() == errc::channel_empty);
  CHECK(out.try_send(std::make_unique<int>(1)).has_value());
  CHECK(in.size() == 1);

  auto second = std::make_unique<int>(2);
  const auto offer = [&, &out = out] { return out.try_send(std::move(second)).error(); };
  CHECK(offer() == errc::channel_full);
  in.close();
  CHECK(offer() == errc::channel_closed);
  CHECK(second != nullptr);
  CHECK(out.is_closed());
  CHECK(*in.try_receive().value() == 1);
  CHECK(in.try_receive().error() == errc::channel_closed);
}

TEST_CASE("a capacity out of range is refused", "[once]") {
  CHECK_THROWS_WITH(make_channel<int>(0),
                    "a channel's capacity must be from 1 to 4294967296, but is 0");
  CHECK_THROWS_AS(make_broadcast<int>(SIZE_MAX), std::invalid_argument);
}

TEST_CASE("closing wakes fifty waiting senders, and each keeps its item") {
  auto [out, in] = make_channel<boxed>(1);
  out.try_send(std::make_unique<int>(-1)).value();
  std::atomic<int> started = 0;
  const auto offer = [&](int number) -> task<int> {
    auto item = std::make_unique<int>(number);
    ++started;
    const result<> sent = co_await out.send(std::move(item));
    // NOLINTNEXTLINE(bugprone-use-after-move): a send that failed has not moved it.
    co_return sent.error() == errc::channel_closed ? *item : -1;
  };
  std::vector<task<int>> senders;
  senders.reserve(50);
  for (int i = 0; i < 50; ++i) senders.push_back(offer(i));

  auto [kept, nothing] = test::run(when_all(when_all(std::move(senders)), [&]() -> task<> {
    co_await test::until([&] { return started == 50; });
    in.close();
  }));
  CHECK(kept == count_to(50));
  CHECK(*in.try_receive().value() == -1);
}

TEST_CASE("sends and receives that time out at random lose and repeat nothing") {
  constexpr int count = 3000;
  auto [out, in] = make_channel<boxed>(1);
  const auto produce = [&]() -> task<> {
    for (int i = 0; i < count; ++i) {
      auto item = std::make_unique<int>(i);
      // NOLINTNEXTLINE(bugprone-use-after-move): a send that failed has not moved it.
      while (!co_await timeout((i % 5) * 2us, out.send(std::move(item)))) {
      }
      if (i % 64 == 0) co_await sleep_for(20us);
    }
  };
  const auto consume = [&]() -> task<std::vector<int>> {
    std::vector<int> items;
    for (int tries = 0; items.size() < count; ++tries) {
      if (auto item = co_await timeout((tries % 7) * 1us, in.receive())) items.push_back(**item);
      if (tries % 100 == 0) co_await sleep_for(20us);
    }
    co_return items;
  };
  runtime rt(test::options());
  auto producer = rt.spawn(produce);
  CHECK(rt.block_on(consume) == count_to(count));
  producer.get();
}

TEST_CASE("a cancelled task unwinds at a channel that is always ready") {
  auto [out, in] = make_channel<int>(4);
  const auto outcome = test::run(1, timeout(1ms, [&]() -> task<> {
                                   for (;;) {
                                     static_cast<void>(co_await out.send(1));
                                     static_cast<void>(co_await in.receive());
                                   }
                                 }));
  CHECK(outcome.error() == std::errc::timed_out);
}

TEST_CASE("tasks that wake each other for ever let timers and other threads in") {
  auto [ping, ping_in] = make_channel<int>(1);
  auto [pong, pong_in] = make_channel<int>(1);
  const auto relay = [](receiver<int> in, sender<int> out) -> task<> {
    while (auto ball = co_await in.receive()) static_cast<void>(co_await out.send(*ball));
  };
  runtime rt(test::options(1));
  rt.spawn(relay(ping_in, pong)).detach();
  rt.spawn(relay(pong_in, ping)).detach();
  ping.try_send(0).value();
  rt.block_on(sleep_for(2ms));
  CHECK(rt.block_on(test::fib(15)) == 610);
}

TEST_CASE("a request that nobody can receive any more fails its reply") {
  auto [requests, inbox] = make_channel<oneshot_sender<int>>(4);
  auto [reply, answer] = make_oneshot<int>();
  requests.try_send(std::move(reply)).value();
  inbox = {};
  CHECK(test::run(answer.receive()).error() == errc::channel_closed);
  CHECK(requests.is_closed());
}

TEST_CASE("a one-shot channel carries the first value, from any thread") {
  auto [reply, answer] = make_oneshot<std::string>();
  const std::jthread other([reply = reply] { reply.send("first").value(); });
  CHECK(test::run(answer.receive()).value() == "first");
  CHECK(reply.send("second").error() == errc::channel_closed);
  CHECK(answer.try_receive().error() == errc::channel_closed);
}

TEST_CASE("an item that looks like an error is still an item", "[once]") {
  auto [out, in] = make_channel<std::error_code>(1);
  out.try_send(make_error_code(errc::lagged)).value();
  CHECK(in.try_receive().value() == errc::lagged);
}

TEST_CASE("a spawned send or receive keeps its end of the channel") {
  runtime rt(test::options());
  auto [out, in] = make_channel<int>(1);
  out.try_send(1).value();
  rt.spawn(std::exchange(out, {}).send(2)).detach();
  CHECK(in.receive().get().value() == 1);
  CHECK(rt.spawn(std::exchange(in, {}).receive()).get().value() == 2);
}

TEST_CASE("a send leaves its item with the caller, through every combinator") {
  auto [out, in] = make_channel<boxed>(1);
  test::run([&]() -> task<> {
    (co_await shield(with_priority(priority::high, out.send(std::make_unique<int>(1))))).value();
    boxed item = std::make_unique<int>(2);
    // NOLINTBEGIN(bugprone-use-after-move): a send that failed has not moved it.
    co_await when_any(named("sender", out.send(std::move(item))), sleep_for(1ms));
    const result<> late = co_await timeout(1ms, with_stop_token({}, out.send(std::move(item))));
    CHECK(late.error() == std::errc::timed_out);
    auto [sent, first] =
        co_await when_all(catch_cancellation(out.send(std::move(item))), in.receive());
    // NOLINTEND(bugprone-use-after-move)
    CHECK(sent.has_value());
    CHECK(*first.value() == 1);
  });
  CHECK(*in.try_receive().value() == 2);
}
