#include "driver/host.hpp"
#include "support/runtime.hpp"

#include <stdexcept>

using namespace ringlet;

namespace {

using lines = std::vector<std::string>;

/// A sink with a limit, and a clock that the test sets for its own thread.
class limited_log final : public detail::real_host {
 public:
  explicit limited_log(log_limit limit = {})
      : earlier_(set_log_sink([this](std::string_view line) { seen.emplace_back(line); }, limit)) {
    make_current();
  }
  limited_log(const limited_log&) = delete;
  limited_log& operator=(const limited_log&) = delete;
  ~limited_log() {
    detail::host::real().make_current();
    replace_sink();
  }

  void replace_sink() { set_log_sink(earlier_); }
  clock::time_point now() noexcept override { return time; }

  lines seen;
  clock::time_point time{1h};

 private:
  log_sink earlier_;
};

void refuse(int peer) { report("refused peer " + std::to_string(peer)); }

}  // namespace

TEST_CASE("a flood of one fault is cut short and counted, and hides no other", "[once]") {
  limited_log log;
  for (int peer = 1; peer <= 1000; ++peer) refuse(peer);
  report("the disk is full");
  REQUIRE(log.seen.size() == 21);
  CHECK(log.seen[19] == "refused peer 20");
  CHECK(log.seen[20] == "the disk is full");

  log.seen.clear();
  log.time += 9s;
  refuse(1001);
  CHECK(log.seen.empty());

  SECTION("the period ends") { log.time += 1s; }
  SECTION("the clock goes back") { log.time -= 1min; }
  report("another fault");
  refuse(1002);
  CHECK(log.seen == lines{"dropped 981 more like this: refused peer 1001", "another fault",
                          "refused peer 1002"});
}

TEST_CASE("exceptions are of one kind if they have one type", "[once]") {
  limited_log log({.lines = 1});
  for (const std::exception_ptr& cause : {std::make_exception_ptr(std::runtime_error("a")),
                                          std::make_exception_ptr(std::runtime_error("b")),
                                          std::make_exception_ptr(std::logic_error("c")),
                                          std::make_exception_ptr(7), std::exception_ptr()})
    report("threw", cause);
  log.replace_sink();
  CHECK(log.seen == lines{"threw: a", "threw: c",
                          "threw: an exception that is not a std::exception", "threw",
                          "dropped 1 more like this: threw: b"});
}

TEST_CASE("a new sink starts the limit afresh", "[once]") {
  for (int round = 0; round < 2; ++round) {
    const limited_log log({.lines = 1, .period = delay::forever()});
    refuse(1);
    refuse(2);
    CHECK(log.seen == lines{"refused peer 1"});
  }
}

TEST_CASE("reports from many threads are all told or counted", "[once]") {
  limited_log log({.lines = 5, .period = delay::forever()});
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& each : threads)
      each = std::jthread([] {
        for (int i = 0; i < 250; ++i) refuse(0);
      });
  }
  log.replace_sink();
  REQUIRE(log.seen.size() == 6);
  CHECK(log.seen.back() == "dropped 995 more like this: refused peer 0");
}

TEST_CASE("a long report is cut, but not within a character or an escape", "[once]") {
  const limited_log log;
  const std::string most(4095, 'x');
  report(most + "y");
  report(most + "yzz");
  report(most + "\xc3\xa9");
  report(most + "\n");
  CHECK(log.seen == lines{most + "y", most + "y... (2 more bytes)", most + "... (2 more bytes)",
                          most + "... (1 more bytes)"});
}

TEST_CASE("a text that was asked for arrives whole, line by line", "[once]") {
  const limited_log log({.lines = 1});
  const std::string wide(10'000, 'x');
  log_lines("");
  log_lines("a\r\n\n" + wide + "\n");
  log_lines("no line end");
  CHECK(log.seen == lines{"a\\x0d", "", wide, "no line end"});
}
