// One peer, or one handler, cannot harm the other connections.
#include "support/sockets.hpp"

#include <filesystem>
#include <fstream>

using namespace ringlet;

namespace {

task<> converse(net::endpoint server, std::size_t size, int rounds) {
  auto stream = (co_await net::tcp_stream::connect(server)).value();
  const std::string text = test::numbered(size);
  for (int i = 0; i < rounds; ++i) {
    const auto [sent, got] = co_await when_all(test::send(stream, text), test::read(stream, size));
    if (got != text) throw std::runtime_error("the echo differs");
  }
}

/// Sends until the other side has taken nothing for a while, and returns how much it took.
task<std::size_t> flood(net::tcp_stream& to, std::size_t give_up_at) {
  const std::string text(1 << 20, 'f');
  std::size_t total = 0;
  for (std::size_t sent = 1; sent > 0 && total < give_up_at; total += sent)
    sent = (co_await timeout(30ms, to.send(text))).sent();
  co_return total;
}

long context_switches_of_runtime_threads() {
  long total = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(thread.path() / "status");
    std::string line;
    if (!std::getline(status, line) || !line.starts_with("Name:\tringlet-")) continue;
    while (std::getline(status, line))
      if (line.find("ctxt_switches:") != std::string::npos)
        total += std::stol(line.substr(line.find(':') + 1));
  }
  return total;
}

}  // namespace

TEST_CASE("the sockets of a stuck worker go on") {
  runtime rt(test::options(2));
  rt.block_on([]() -> task<> {
    for (int shared_a_worker = 0; shared_a_worker < 10;) {
      // The far end is served by whichever worker is free.
      test::connection pair = co_await test::connect_pair();
      const auto server = spawn(test::echo(std::move(pair.far)));
      std::atomic<bool> answered = false;
      const auto read = [&]() -> task<> {
        co_await test::read(pair.near, 2);
        answered = true;
      };
      // The receive is in the kernel, and the second send in the queue, of the worker that sticks.
      const auto send_and_stick = [&]() -> task<bool> {
        co_await test::send(pair.near, "a");
        const auto index = worker_index();
        const auto stick = [&]() -> task<bool> {
          while (!answered) {
          }
          co_return worker_index() == index;
        };
        co_return std::get<1>(co_await when_all(pair.near.send("b"), stick));
      };
      shared_a_worker += std::get<1>(co_await when_all(read, send_and_stick));
    }
  });
  CHECK(test::total(rt, &worker_metrics::rescues) + test::total(rt, &worker_metrics::steals) > 0);
}

TEST_CASE("I/O goes on beside a huge tree and a socket that is always ready") {
  runtime rt(test::options(1));
  net::tcp_listener listener = test::listen();
  const net::endpoint address = listener.local_endpoint();
  auto [near, far] = rt.block_on(test::connect_pair());
  const std::string block(1 << 20, 'x');
  const auto pour = [&, &to = near]() -> task<> {
    for (;;) co_await test::send(to, block);
  };
  const auto sip = [&from = far]() -> task<> {
    for (;;) co_await test::read(from, 1);
  };
  const auto outcome = rt.block_on(when_any(converse(address, 64, 20), test::fib(80), pour, sip,
                                            net::serve(std::move(listener), test::echo)));
  CHECK(std::get<0>(outcome));
}

TEST_CASE("a peer that floods and never reads costs a fixed amount and harms nobody") {
  for (const unsigned buffers : {2U, runtime_options().receive_buffers}) {
    runtime_options options = test::options(2);
    options.receive_buffers = buffers;
    runtime rt(options);
    net::tcp_listener listener = test::listen();
    listener.set_option(SOL_SOCKET, SO_RCVBUF, 65536).value();
    listener.set_option(SOL_SOCKET, SO_SNDBUF, 65536).value();
    const net::endpoint address = listener.local_endpoint();
    auto server = rt.spawn(net::serve(std::move(listener), test::echo, {.drain = 0s}));

    auto flooder = rt.block_on(net::tcp_stream::connect(address)).value();
    flooder.set_send_buffer_size(65536).value();
    flooder.set_receive_buffer_size(65536).value();
    CHECK(rt.block_on(flood(flooder, 64 << 20)) < (2 << 20));

    rt.block_on(with_group([&](task_group& burst) -> task<> {
      for (int i = 0; i < 100; ++i) burst.spawn(converse(address, 1 + (i * 500), 3));
      co_return;
    }));
  }
}

TEST_CASE("receiving goes on, without spinning, while the application holds every buffer") {
  runtime_options options = test::options(1);
  options.receive_buffers = 2;
  runtime rt(options);
  auto [near, far] = rt.block_on(test::connect_pair());
  std::vector<io::chunk> held;
  for (int i = 0; i < 10; ++i) {
    rt.block_on(test::send(near, std::to_string(i)));
    held.push_back(rt.block_on(far.receive()).value());
  }
  for (int i = 0; i < 10; ++i) CHECK(held[i].text() == std::to_string(i));

  const std::uint64_t jobs_before = test::total(rt, &worker_metrics::jobs_run);
  CHECK(rt.block_on(timeout(20ms, far.receive())).error() == std::errc::timed_out);
  CHECK(test::total(rt, &worker_metrics::jobs_run) - jobs_before < 10);
}

TEST_CASE("a runtime that idles with open connections never wakes") {
  runtime rt(test::options());
  net::tcp_listener listener = test::listen();
  const net::endpoint address = listener.local_endpoint();
  const auto server = rt.spawn(net::serve(std::move(listener), test::echo, {.drain = 0s}));
  const auto distant_timer = rt.spawn(sleep_for(1h));
  std::vector<net::tcp_stream> clients;
  for (int i = 0; i < 8; ++i) {
    clients.push_back(rt.block_on(net::tcp_stream::connect(address)).value());
    rt.block_on(when_all(test::send(clients.back(), "x"), test::read(clients.back(), 1)));
  }
  // It may take any time to settle, and then it must stay quiet.
  long switches = 0;
  test::block_until([&] {
    switches = context_switches_of_runtime_threads();
    std::this_thread::sleep_for(300ms);
    return context_switches_of_runtime_threads() == switches;
  });
  CHECK(switches > 0);
}

TEST_CASE("a flood of sends of every size arrives whole, without a submission for each") {
  constexpr std::size_t sends = 3000;
  runtime rt(test::options(2));
  rt.block_on([]() -> task<> {
    test::connection pair = co_await test::connect_pair();
    const std::string text = test::numbered(8 << 20);
    const auto pour = [&]() -> task<> {
      random_generator sizes(1);
      std::string_view rest = text;
      for (std::size_t i = 0; i < sends; ++i) {
        const std::string_view piece = rest.substr(0, sizes.below(i % 100 == 0 ? 400'000 : 100));
        (co_await pair.near.send(piece)).value();
        rest.remove_prefix(piece.size());
      }
      (co_await pair.near.send(rest)).value();
      (co_await pair.near.shutdown_send()).value();
    };
    const auto [sent, got] = co_await when_all(pour(), test::read_to_end(pair.far));
    CHECK((got == text));
  });

  const std::uint64_t before = test::total(rt, &worker_metrics::submissions);
  rt.block_on([]() -> task<> {
    test::connection pair = co_await test::connect_pair();
    for (int i = 0; i < 200; ++i) co_await test::send(pair.near, "x");
  });
  CHECK(test::total(rt, &worker_metrics::submissions) - before < 20);
}
