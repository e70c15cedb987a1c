#include "support/sockets.hpp"

using ringlet::net::endpoint;

TEST_CASE("numeric addresses are parsed and printed", "[once]") {
  const auto printed = [](const char* text) { return endpoint::parse(text, 80)->to_string(); };
  CHECK(printed("192.0.2.1") == "192.0.2.1:80");
  CHECK(printed("::1") == "[::1]:80");
  CHECK(printed("[2001:DB8:0::1]") == "[2001:db8::1]:80");
  CHECK(printed("fe80::1%lo") == "[fe80::1%1]:80");
  CHECK(printed("::ffff:192.0.2.1") == "192.0.2.1:80");
  CHECK(endpoint::parse("127.0.0.1", 7).value() == endpoint::loopback(7));
  CHECK(endpoint::any(1).address() == "0.0.0.0");
}

TEST_CASE("anything else is a bad address", "[once]") {
  using namespace std::string_view_literals;
  for (const std::string_view text : {""sv, "localhost"sv, "127.1"sv, "010.0.0.1"sv, "1.2.3.256"sv,
                                      "1.2.3.4:80"sv, "[::1"sv, "[]"sv, "1.2.3.4\0x"sv}) {
    CAPTURE(std::string(text));
    CHECK(endpoint::parse(text, 80).error() == ringlet::errc::bad_address);
  }
}
