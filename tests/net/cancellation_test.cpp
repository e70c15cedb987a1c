// Cancelling or closing loses nothing, and the kernel never outlives a buffer or a descriptor.
#include "support/sockets.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <random>

using namespace ringlet;

namespace {

/// More than the kernel buffers, so that a send of it waits for the reader.
const std::string& too_much() {
  static const std::string text = test::numbered(16 << 20);
  return text;
}

delay up_to(std::mt19937& random, unsigned microseconds) {
  return std::chrono::microseconds(random() % microseconds);
}

}  // namespace

TEST_CASE("accepts that race a tiny timeout lose no connection") {
  constexpr int clients = 4;
  constexpr int each = 2500;
  const std::size_t descriptors = test::open_descriptors();
  std::atomic<int> served = 0;
  int timeouts = 0;
  test::run([&]() -> task<> {
    net::tcp_listener listener = test::listen();
    const auto client = [&]() -> task<> {
      for (int i = 0; i < each; ++i) {
        auto stream = (co_await net::tcp_stream::connect(listener.local_endpoint())).value();
        test::reset_on_close(stream);
        co_await test::send(stream, "x");
        co_await test::read(stream, 1);
        ++served;
      }
    };
    co_await with_group([&](task_group& group) -> task<> {
      for (int i = 0; i < clients; ++i) group.spawn(client);
      std::mt19937 random(1);
      for (int accepted = 0; accepted < clients * each;) {
        auto peer = co_await timeout(up_to(random, 20), listener.accept());
        timeouts += !peer;
        accepted += peer.has_value();
        if (peer) group.spawn(test::echo(std::move(*peer)));
      }
    });
  });
  CHECK(served == clients * each);
  CHECK(timeouts > 0);
  CHECK(test::open_descriptors() == descriptors);
}

TEST_CASE("a stream that drips in survives exact reads that time out") {
  const std::string text = test::numbered(200'000);
  test::run([&]() -> task<> {
    test::connection pair = co_await test::connect_pair();
    const auto drip = [&]() -> task<> {
      std::mt19937 random(2);
      for (std::size_t at = 0; at < text.size();) {
        at += (co_await pair.near.send(std::string_view(text).substr(at, random() % 200))).sent();
        co_await sleep_for(up_to(random, 100));
      }
    };
    int timeouts = 0;
    std::string got;
    const auto read = [&]() -> task<> {
      std::mt19937 random(3);
      while (got.size() < text.size()) {
        std::string piece(std::min<std::size_t>(random() % 5000, text.size() - got.size()), 0);
        const auto outcome = co_await timeout(up_to(random, 200), pair.far.read_exact(piece));
        if (outcome) got += piece;
        timeouts += !outcome;
      }
    };
    co_await when_all(drip, read);
    CHECK((got == text));
    CHECK(timeouts > 0);
  });
}

TEST_CASE("the buffer of a cancelled read is left alone") {
  const std::string marker(10'000, '#');
  std::string timed_out(marker.size(), 0);
  std::string shut_down(marker.size(), 0);
  auto [near, far] = test::run(test::connect_pair());
  {
    runtime rt(test::options());
    CHECK(rt.block_on(timeout(1ms, far.read_some(timed_out))).error() == std::errc::timed_out);
    std::ranges::fill(timed_out, '#');
    rt.block_on(test::send(near, "one"));
    CHECK(rt.block_on(test::read(far, 3)) == "one");
    rt.spawn(far.read_some(shut_down)).detach();
    rt.block_on(sleep_for(1ms));
  }
  std::ranges::fill(shut_down, '#');
  test::run(test::send(near, "two"));
  CHECK(test::run(test::read(far, 3)) == "two");
  CHECK(timed_out == marker);
  CHECK(shut_down == marker);
}

TEST_CASE("an interrupted send says how much went out") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    std::size_t total = 0;
    for (int i = 0; i < 4; ++i) {
      const auto sent =
          co_await timeout(3ms, near.send(std::string_view(too_much()).substr(total)));
      CHECK(sent.error() == std::errc::timed_out);
      total += sent.sent();
    }
    (co_await near.shutdown_send()).value();
    const std::string got = co_await test::read_to_end(far);
    CHECK(total > 0);
    CHECK((got == too_much().substr(0, total)));
  });
}

TEST_CASE("5,000 reads that share a deadline on a ring of 8 entries all return") {
  constexpr int count = 5000;
  runtime_options options = test::options();
  options.ring_entries = 8;
  std::atomic<int> timed_out = 0;
  std::vector<test::connection> pairs;
  const auto read = [&](net::tcp_stream& from, clock::time_point deadline) -> task<> {
    const auto outcome = co_await timeout(deadline, from.receive());
    timed_out += outcome.error() == std::errc::timed_out;
  };
  runtime(options).block_on(with_group([&](task_group& group) -> task<> {
    net::tcp_listener listener = test::listen();
    for (int i = 0; i < count / 2; ++i) {
      pairs.push_back(co_await test::connect_pair(listener));
      test::reset_on_close(pairs.back().near);
    }
    const clock::time_point deadline = clock::now() + 50ms;
    for (auto& [near, far] : pairs) {
      group.spawn(read(near, deadline));
      group.spawn(read(far, deadline));
    }
    co_await group.fewer_than(1);
    pairs.clear();  // And 5,000 receives to cancel in the kernel.
  }));
  CHECK(timed_out == count);
}

TEST_CASE("closing a socket from another thread wakes its reader and ends the stream") {
  runtime rt(test::options());
  std::mt19937 random(4);
  for (int i = 0; i < 100; ++i) {
    auto [near, far] = rt.block_on(test::connect_pair());
    auto first = rt.spawn(far.receive());
    auto second = rt.spawn(far.receive());
    std::this_thread::sleep_for(up_to(random, 300).length());
    if (i % 2) {
      far.close();
    } else {
      rt.block_on([&stream = far]() -> task<> { co_return stream.close(); });
    }
    CHECK(first.get().error() == errc::closed);
    CHECK(second.get().error() == errc::closed);
    CHECK(rt.block_on(test::read_to_end(near)).empty());
  }
}

TEST_CASE("closing a listener wakes its acceptor") {
  net::tcp_listener listener = test::listen();
  const auto close_soon = [&]() -> task<> {
    co_await sleep_for(1ms);
    listener.close();
  };
  CHECK(std::get<0>(test::run(when_all(listener.accept(), close_soon))).error() == errc::closed);
}

TEST_CASE("a send on a dropped socket never reaches the next owner of its descriptor") {
  // With one worker the send is still in the submission queue when its socket is dropped.
  test::run(1, []() -> task<> {
    net::tcp_listener listener = test::listen();
    for (int i = 0; i < 50; ++i) {
      test::connection old = co_await test::connect_pair(listener);
      auto client = (co_await net::tcp_stream::connect(listener.local_endpoint())).value();
      const auto drop_and_reuse = [&]() -> task<net::tcp_stream> {
        {
          const net::tcp_stream dropped = std::move(old.far);
        }
        co_return (co_await listener.accept()).value();
      };
      auto [sent, fresh] = co_await when_all(old.far.send(too_much()), drop_and_reuse);
      CHECK(sent.error() == errc::closed);
      fresh.close();
      const std::string leaked = co_await test::read_to_end(client);
      CHECK(leaked.empty());
      const std::string delivered = co_await test::read_to_end(old.near);
      CHECK(delivered.size() == sent.sent());
    }
  });
}

TEST_CASE("a connect that gets no answer can be cancelled") {
  const std::size_t descriptors = test::open_descriptors();
  test::run([]() -> task<> {
    // The kernel ignores new connections while the backlog is full.
    const auto listener = net::tcp_listener::bind({}, {.backlog = 1}).value();
    std::deque<result<net::tcp_stream>> attempts;
    while (attempts.size() < 3 || attempts.back())
      attempts.push_back(
          co_await timeout(5ms, net::tcp_stream::connect(listener.local_endpoint())));
    CHECK(attempts.back().error() == std::errc::timed_out);
  });
  CHECK(test::open_descriptors() == descriptors);
}
