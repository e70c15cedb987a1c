#include "support/runtime.hpp"

#include <stdexcept>

using namespace ringlet;

namespace {

task<> count_later(std::atomic<int>& count) {
  co_await sleep_for(1ms);
  ++count;
}

task<> fail() {
  co_await yield();
  throw std::runtime_error("member");
}

task<> branch(task_group& group, int depth, std::atomic<int>& leaves) {
  if (depth == 0) ++leaves;
  for (int i = 0; i < 2 && depth > 0; ++i) group.spawn(branch(group, depth - 1, leaves));
  co_return;
}

}  // namespace

TEST_CASE("a group waits for its members and yields the body's value") {
  std::atomic<int> count = 0;
  test::run([&]() -> task<> {
    const int value = co_await with_group([&](task_group& group) -> task<int> {
      for (int i = 0; i < 1000; ++i) group.spawn(count_later(count));
      co_return 7;
    });
    CHECK(value == 7);
    CHECK(count == 1000);
  });
}

TEST_CASE("members can spawn members") {
  std::atomic<int> leaves = 0;
  test::run(with_group([&](task_group& group) { return branch(group, 12, leaves); }));
  CHECK(leaves == 4096);
}

TEST_CASE("an exception in a group stops the body and the other members") {
  std::atomic<int> live = 0;
  const auto member_throws = [&](task_group& group) -> task<> {
    group.spawn(test::parked(live));
    group.spawn(fail());
    co_await test::parked(live);
  };
  const auto body_throws = [&](task_group& group) -> task<> {
    group.spawn(test::parked(live));
    throw std::runtime_error("body");
  };
  CHECK_THROWS_WITH(test::run(with_group(member_throws)), "member");
  CHECK_THROWS_WITH(test::run(with_group(body_throws)), "body");
  CHECK(live == 0);
}

TEST_CASE("a group of independent members reports an exception and goes on") {
  const test::captured_log log;
  std::atomic<int> count = 0;
  test::run(with_group({.member_throws = on_exception::report}, [&](task_group& group) -> task<> {
    group.spawn(fail());
    co_await group.fewer_than(1);
    group.spawn(count_later(count));
  }));
  CHECK(count == 1);
  CHECK(log.lines() == std::vector<std::string>{"a task in a group threw: member"});
}

TEST_CASE("cancel stops present and future members, but not the body") {
  std::atomic<int> live = 0;
  CHECK(test::run(with_group([&](task_group& group) -> task<int> {
          group.spawn(test::parked(live));
          group.cancel();
          group.spawn(test::parked(live));
          co_await sleep_for(1ms);
          co_return 3;
        })) == 3);
  CHECK(live == 0);
}

TEST_CASE("a group whose members were cancelled from outside does not look finished") {
  const auto body = [](task_group& group) -> task<> {
    group.spawn(test::forever());
    co_return;
  };
  CHECK(test::run(timeout(1ms, with_group(body))).error() == std::errc::timed_out);
}

TEST_CASE("members get their grace, and no more") {
  std::atomic<int> body_alive = 0;
  std::atomic<int> count = 0;
  const auto body_alive_is = [&](int wanted) {
    return test::until([&, wanted] { return body_alive == wanted; });
  };
  const auto outlives_the_body = [&](task_group& group) -> task<> {
    const test::tracked alive(body_alive);
    group.spawn([&]() -> task<> {
      co_await body_alive_is(0);
      co_await count_later(count);
    });
    co_await test::forever();
  };
  test::run(when_any(with_group({.grace = 1h}, outlives_the_body), body_alive_is(1)));
  CHECK(count == 1);

  const auto never_ends = [&](task_group& group) -> task<> {
    group.spawn(test::parked(body_alive));
    co_return;
  };
  test::run(when_any(with_group({.grace = 2ms}, never_ends), body_alive_is(1)));
  CHECK(body_alive == 0);
}

TEST_CASE("fewer_than bounds how many members run") {
  std::atomic<int> running = 0;
  std::atomic<int> over_the_limit = 0;
  const auto member = [&]() -> task<> {
    over_the_limit += ++running > 3;
    co_await yield();
    --running;
  };
  test::run(with_group([&](task_group& group) -> task<> {
    for (int i = 0; i < 5000; ++i) {
      co_await group.fewer_than(3);
      group.spawn(member);
    }
  }));
  CHECK(over_the_limit == 0);
}

TEST_CASE("a group runs no more members at once than its limit, and in the end all of them") {
  std::atomic<int> running = 0;
  std::atomic<int> finished = 0;
  std::atomic<bool> exceeded = false;
  const auto member = [&]() -> task<> {
    if (++running > 3) exceeded = true;
    co_await test::until([&] { return running == 3 || finished > 0; });
    co_await yield();
    ++finished;
    --running;
  };
  test::run(with_group({.limit = 3}, [&](task_group& group) -> task<> {
    for (int i = 0; i < 1000; ++i) group.spawn(member);
    co_return;
  }));
  CHECK_FALSE(exceeded);
  CHECK(finished == 1000);
}

TEST_CASE("cancelling a group also ends the members that wait for their start") {
  std::atomic<int> live = 0;
  const auto outcome =
      test::run(timeout(1ms, with_group({.limit = 2}, [&](task_group& group) -> task<> {
                          for (int i = 0; i < 100; ++i)
                            group.spawn([alive = test::tracked(live)] { return test::forever(); });
                          co_await group.fewer_than(1);
                        })));
  CHECK(outcome.error() == std::errc::timed_out);
  CHECK(live == 0);
}
