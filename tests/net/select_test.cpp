#include "support/sockets.hpp"

#include <array>
#include <random>

using namespace ringlet;

TEST_CASE("selecting among two streams, a busy channel and a timer loses no byte") {
  const std::string text = test::numbered(100'000);
  test::run([&]() -> task<> {
    test::connection first = co_await test::connect_pair();
    test::connection second = co_await test::connect_pair();
    auto [out, in] = make_channel<int>(1);
    const auto drip = [&](net::tcp_stream& to) -> task<> {
      for (std::size_t at = 0; at < text.size(); at += 500) {
        co_await test::send(to, text.substr(at, 500));
        static_cast<void>(out.try_send(0));
      }
    };
    std::string by_chunks;
    std::string by_reads;
    const auto gather = [&]() -> task<> {
      std::array<char, 125> piece{};
      while (by_chunks.size() < text.size() || by_reads.size() < text.size()) {
        auto chosen = co_await select(first.far.receive(), second.far.read_exact(piece),
                                      in.receive(), sleep_for(10us));
        if (chosen.index() == 0) by_chunks += std::get<0>(chosen).value().text();
        if (chosen.index() == 1) by_reads.append(piece.data(), std::get<1>(chosen).value());
      }
    };
    co_await when_all(drip(first.near), drip(second.near), gather);
    CHECK(by_chunks == text);
    CHECK(by_reads == text);
  });
}

TEST_CASE("selecting among two listeners and a ready source loses no connection") {
  constexpr int each = 500;
  const std::size_t descriptors = test::open_descriptors();
  std::atomic<int> served = 0;
  test::run([&]() -> task<> {
    net::tcp_listener left = test::listen();
    net::tcp_listener right = test::listen();
    const auto client = [&](net::endpoint server) -> task<> {
      for (int i = 0; i < each; ++i) {
        auto stream = (co_await net::tcp_stream::connect(server)).value();
        test::reset_on_close(stream);
        co_await test::send(stream, "x");
        co_await test::read(stream, 1);
        ++served;
      }
    };
    co_await with_group([&](task_group& group) -> task<> {
      group.spawn(client(left.local_endpoint()));
      group.spawn(client(right.local_endpoint()));
      std::mt19937 random(1);
      for (int accepted = 0; accepted < 2 * each;) {
        const auto deadline = clock::now() + (random() % 2 ? 30us : 0us);
        auto chosen = co_await select(left.accept(), right.accept(), sleep_until(deadline));
        if (chosen.index() == 2) continue;
        auto& peer = chosen.index() == 0 ? std::get<0>(chosen) : std::get<1>(chosen);
        group.spawn(test::echo(std::move(peer).value()));
        ++accepted;
      }
    });
  });
  CHECK(served == 2 * each);
  CHECK(test::open_descriptors() == descriptors);
}

TEST_CASE("the reads of a select may share one buffer") {
  test::run([]() -> task<> {
    test::connection first = co_await test::connect_pair();
    test::connection second = co_await test::connect_pair();
    for (int i = 0; i < 200; ++i) {
      std::array<char, 1> shared{};
      std::string seen;
      const auto gather = [&]() -> task<> {
        while (seen.size() < 4) {
          auto chosen = co_await select(first.far.read_some(shared), second.far.read_some(shared));
          seen += {static_cast<char>('0' + chosen.index()), shared[0]};
        }
      };
      co_await when_all(gather, test::send(first.near, "a"), test::send(second.near, "b"));
      CHECK((seen == "0a1b" || seen == "1b0a"));
    }
  });
}
