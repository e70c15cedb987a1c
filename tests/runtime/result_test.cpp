#include "support/runtime.hpp"

#include <memory>

using namespace ringlet;

TEST_CASE("a result holds a value or an error", "[once]") {
  const result<int> good = 3;
  CHECK(good.has_value());
  CHECK(*good == 3);
  CHECK(good.value() == 3);
  CHECK_FALSE(good.error());

  const result<int> bad = std::errc::timed_out;
  CHECK_FALSE(bad);
  CHECK(bad.error() == std::errc::timed_out);
  CHECK(bad.value_or(9) == 9);
  CHECK_THROWS_AS(bad.value(), std::system_error);

  CHECK(result<>().has_value());
  CHECK(result<>(errc::closed).error().message() == "It was closed by this program");
}

TEST_CASE("a failed result<bool> stays failed when it is copied", "[once]") {
  result<bool> bad = std::errc::io_error;
  const result<bool> copy = bad;
  bad = true;
  CHECK(copy.error() == std::errc::io_error);
  CHECK(bad.value());
}

TEST_CASE("results chain", "[once]") {
  const auto halve = [](int n) -> result<int> {
    if (n % 2) return std::errc::invalid_argument;
    return n / 2;
  };
  CHECK(result<int>(12).and_then(halve).and_then(halve).value() == 3);
  CHECK(result<int>(6).and_then(halve).and_then(halve).error() == std::errc::invalid_argument);
  CHECK(halve(1).or_else([](std::error_code) { return 0; }).value() == 0);
  CHECK(*result<>().transform([] { return std::make_unique<int>(4); }).value() == 4);
  CHECK_FALSE(halve(1).transform([](int) {}));
}

TEST_CASE("a reported line cannot hold a line break", "[once]") {
  const test::captured_log log;
  report("first\r\nforged");
  CHECK(log.lines() == std::vector<std::string>{"first\\x0d\\x0aforged"});
}
