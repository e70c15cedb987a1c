#include "support/sockets.hpp"

#include <unistd.h>

#include <array>

using namespace ringlet;

namespace {

using words = std::vector<std::string>;

task<std::string> read_to_end(io::descriptor& from) {
  std::string text;
  std::array<char, 4096> piece{};
  while (const std::size_t count = (co_await from.read_some(piece)).value())
    text.append(piece.data(), count);
  co_return text;
}

task<process> start(words command, process_options options = {}) {
  co_return (co_await process::spawn(std::move(command), std::move(options))).value();
}

}  // namespace

TEST_CASE("more than a pipe holds goes through a child and back") {
  const std::string text = test::numbered(1 << 20);
  const std::size_t descriptors = test::open_descriptors();
  test::run([&]() -> task<> {
    const process cat = co_await start({"cat"}, {.input = stdio::pipe, .output = stdio::pipe});
    const auto feed = [&]() -> task<> {
      (co_await cat.input().write(text)).value();
      cat.input().close();
    };
    auto [nothing, echoed, end] = co_await when_all(feed, read_to_end(cat.output()), cat.wait());
    CHECK((echoed == text));
    CHECK(end.value().success());
  });
  CHECK(test::open_descriptors() == descriptors);
}

TEST_CASE("a child gets its arguments, folder and variables as they are") {
  test::run([]() -> task<> {
    const process shell =
        co_await start({"sh", "-c", R"(echo "$PWD $ONLY$HOME $0" >&2; exit 3)", "$(two words)"},
                       {.input = stdio::null,
                        .errors = stdio::pipe,
                        .directory = "/",
                        .environment = words{"ONLY=this"}});
    const std::string said = co_await read_to_end(shell.errors());
    CHECK(said == "/ this $(two words)\n");
    for (int i = 0; i < 2; ++i) {
      const exit_status end = (co_await shell.wait()).value();
      CHECK(end.code == 3);
    }
    CHECK(shell.send_signal().has_value());
  });
}

TEST_CASE("a program that cannot start is an error") {
  const auto failure = [](words command) {
    return test::run(process::spawn(std::move(command))).error();
  };
  CHECK(failure({"/no/such/program"}) == std::errc::no_such_file_or_directory);
  CHECK(failure({}) == std::errc::invalid_argument);
  CHECK(failure({"echo", std::string("a\0b", 3)}) == std::errc::invalid_argument);
}

TEST_CASE("a child outlives a cancelled wait, but neither a signal nor its owner") {
  const int dropped = test::run([]() -> task<int> {
    const process first = co_await start({"sleep", "600"}, {.input = stdio::pipe});
    const result<exit_status> early = co_await timeout(1ms, first.wait());
    CHECK(early.error() == std::errc::timed_out);
    first.send_signal().value();
    const exit_status end = (co_await first.wait()).value();
    CHECK(end.signal == SIGTERM);
    const io::send_result unheard = co_await first.input().write("x");
    CHECK(unheard.error() == std::errc::broken_pipe);

    const process second = co_await start({"sleep", "600"});
    co_return second.id();
  });
  CHECK(access(("/proc/" + std::to_string(dropped)).c_str(), F_OK) != 0);
}

TEST_CASE("another library's descriptor is ready exactly while poll says so") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  test::run([&]() -> task<> {
    for (int round = 0; round < 20; ++round) {
      io::descriptor watched = io::descriptor::watch(ends[0]).value();
      const result<> early = co_await timeout(100us, watched.readable());
      CHECK(early.error() == std::errc::timed_out);

      char byte = 'x';
      auto [ready, written] =
          co_await when_all(watched.readable(), blocking([&] { return write(ends[1], &byte, 1); }));
      const auto still = co_await select(watched.readable(), sleep_for(1h));
      CHECK(ready.has_value());
      CHECK(still.index() == 0);
      CHECK(read(ends[0], &byte, 1) == written);
    }
  });
  CHECK(close(ends[0]) == 0);
  CHECK(close(ends[1]) == 0);
  CHECK(io::descriptor::watch(-1).error() == std::errc::bad_file_descriptor);
}
