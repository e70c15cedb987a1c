#include <ringlet/net/buffered_reader.hpp>
#include <ringlet/net/buffered_writer.hpp>

#include "framing_model.hpp"
#include "support/sockets.hpp"

#include <random>

using namespace ringlet;
using net::net_errc;

namespace {

std::string shown(const net::read_result& read) {
  if (!read) return read.error().message();
  return std::string(read->value_or("(none)"));
}

/// Takes `room` bytes, and then waits until it is cancelled, as a socket whose peer does not read.
struct narrow_stream {
  task<result<io::chunk>> receive() { co_return io::chunk(); }
  task<result<std::size_t>> read_some(io::mutable_bytes) { co_return 0; }
  task<result<std::size_t>> read_exact(io::mutable_bytes) { co_return errc::unexpected_end; }
  task<result<>> shutdown_send() { co_return {}; }
  void close() { room = 0; }

  task<io::send_result> send_vectored(io::bytes first, io::bytes second) {
    std::string all;
    for (const io::bytes piece : {first, second})
      if (piece.size() > 0) all.append(reinterpret_cast<const char*>(piece.data()), piece.size());
    const std::size_t count = std::min(room, all.size());
    room -= count;
    wire += all.substr(0, count);
    ++sends;
    if (count == all.size()) co_return io::send_result({}, count);
    if (when_full) co_return io::send_result(when_full, count);
    if (count == 0) co_await test::forever();
    co_return io::send_result((co_await catch_cancellation(test::forever())).error(), count);
  }
  task<io::send_result> send(io::bytes data) { return send_vectored(data, {}); }

  std::string wire;
  std::size_t room = SIZE_MAX;
  std::error_code when_full;
  int sends = 0;
};

/// The work starts out cancelled, and so gets as far as it can without waiting.
template <class Work>
auto cancelled(Work work) {
  return timeout(clock::time_point(), std::move(work));
}

}  // namespace

TEST_CASE("the read buffer agrees with a plain model on seeded scripts", "[once]") {
  std::size_t messages = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::minstd_rand random(seed + 1);
    std::string script(1000, ' ');
    for (char& each : script) each = static_cast<char>(random() >> 8);
    test::framing_model model(script);
    CAPTURE(seed);
    REQUIRE(model.agrees());
    messages += model.messages();
  }
  CHECK(messages > 20'000);
}

TEST_CASE("a message within one chunk is not copied, and an idle buffer holds nothing", "[once]") {
  net::read_buffer buffer;
  buffer.append(test::chunk_of("one\r"));
  CHECK(shown(buffer.take_line(3)) == "(none)");

  io::chunk next = test::chunk_of("\ntwo\n\5three");
  const char* start = next.text().data();
  buffer.append(std::move(next));
  CHECK(shown(buffer.take_line(3)) == "one");
  CHECK(buffer.take_line(3).value().value_or("").data() - start == 1);
  CHECK(buffer.take_frame({.prefix_size = 1}).value().value_or("").data() - start == 6);
  CHECK(shown(buffer.take_line(3)) == "(none)");
  CHECK(buffer.capacity() == 0);
}

TEST_CASE("a frame's claimed length reserves no memory", "[once]") {
  net::read_buffer buffer;
  buffer.append(test::chunk_of({"\0\xff\xff\xff.", 5}));
  CHECK(shown(buffer.take_frame({})) == "(none)");
  CHECK(buffer.capacity() < 100);
}

// Searching or copying from the start for each byte would touch half a terabyte.
TEST_CASE("a long message that drips in is searched once", "[once]") {
  constexpr std::size_t size = 1'000'000;
  net::read_buffer buffer;
  std::size_t early = 0;
  for (std::size_t count = 0; count < size; ++count) {
    buffer.append(test::chunk_of("a"));
    early += buffer.take_until("aab", size).value().has_value();
  }
  buffer.append(test::chunk_of("b"));
  CHECK(early == 0);
  CHECK(buffer.take_until("aab", size).value().value_or("").size() == size - 2);
}

TEST_CASE("frame prefixes have the size and the order that were asked for", "[once]") {
  const net::frame_format little{.prefix_size = 2, .order = std::endian::little};
  CHECK(net::frame_format().encode(0x0102).value() == std::string("\0\0\1\2", 4));
  CHECK(little.encode(0x0102).value() == "\2\1");
  CHECK(little.decode("\xff\xff").value() == 65535);
  CHECK(little.encode(65536).error() == net_errc::message_too_long);
  CHECK(net::frame_format{.limit = 5}.encode(6).error() == net_errc::message_too_long);
  CHECK(net::frame_format{.prefix_size = 9}.encode(1).error() == net_errc::bad_prefix_size);
  CHECK(net::read_buffer().take_frame({.prefix_size = 0}).error() == net_errc::bad_prefix_size);
  CHECK(net::read_buffer().take_until("", 1).error() == net_errc::empty_delimiter);
}

TEST_CASE("a reader yields each kind of message, and gets past a long one") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    co_await test::send(near, "lf\ncrlf\r\n\nfar too long\nkey=>1234\3abclast");
    (co_await near.shutdown_send()).value();

    net::buffered_reader in(far);
    std::vector<std::string> got(4);
    for (std::string& line : got) line = shown(co_await in.read_line(4));
    (co_await in.skip_until("\n")).value();
    got.push_back(shown(co_await in.read_until("=>")));
    got.push_back(shown(co_await in.read_exact(4)));
    got.push_back(shown(co_await in.read_frame({.prefix_size = 1})));
    got.push_back(shown(co_await in.read_exact(5)));
    got.push_back(shown(co_await in.read_line()));
    got.push_back(shown(co_await in.read_some()));
    CHECK(got == std::vector<std::string>{"lf", "crlf", "", shown(net_errc::message_too_long),
                                          "key", "1234", "abc", shown(errc::unexpected_end), "last",
                                          "(none)"});
  });
}

TEST_CASE("a cancelled read consumes nothing, and a reset does not end a line") {
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    net::buffered_reader in(far);
    co_await test::send(near, "\11half\nrest");
    while (in.buffered() < 10) {
      const auto read = co_await timeout(1ms, in.read_until("never"));
      REQUIRE(read.error() == std::errc::timed_out);
    }
    const std::string line = shown(co_await in.read_line());
    CHECK(line == "\11half");

    near.set_reset_on_close(true).value();
    near.close();
    const net::read_result cut = co_await in.read_line();
    CHECK(cut.error() == std::errc::connection_reset);
    const std::string rest = shown(co_await in.read_some());
    CHECK(rest == "rest");
  });
}

TEST_CASE("a writer gathers messages, and refuses those that would be misread") {
  test::run([]() -> task<> {
    narrow_stream sink;
    net::buffered_writer out(sink);
    (co_await out.write_line("one")).value();
    (co_await out.write_line("two", net::line_end::crlf)).value();
    (co_await out.write_frame("abc", {.prefix_size = 1})).value();
    const result<> feed = co_await out.write_line("a\nb");
    const result<> carriage = co_await out.write_line("a\r");
    const result<> large = co_await out.write_frame("abc", {.limit = 2});
    CHECK(feed.error() == net_errc::break_in_line);
    CHECK(carriage.error() == net_errc::break_in_line);
    CHECK(large.error() == net_errc::message_too_long);
    (co_await out.flush()).value();
    CHECK(sink.wire == "one\ntwo\r\n\3abc");
    CHECK(sink.sends == 1);
  });
}

TEST_CASE("nothing follows half a message after the stream has failed") {
  test::run([]() -> task<> {
    for (const std::size_t capacity : {4, 100}) {
      narrow_stream sink;
      sink.room = 3;
      sink.when_full = std::make_error_code(std::errc::broken_pipe);
      net::buffered_writer out(sink, capacity);
      result<> first = co_await out.write_line("message");
      if (first) first = co_await out.flush();
      sink.room = 100;
      const result<> second = co_await out.write("x");
      const result<> closing = co_await out.shutdown_send();
      for (const result<>& each : {first, second, closing}) CHECK(each.error() == sink.when_full);
      CHECK(sink.wire == "mes");
    }
  });
}

TEST_CASE("writes and flushes that are cancelled at any byte lose and repeat nothing") {
  test::run([]() -> task<> {
    for (unsigned seed = 1; seed <= 20; ++seed) {
      std::minstd_rand random(seed);
      narrow_stream sink;
      net::buffered_writer out(sink, 16);
      std::string taken;
      int refused = 0;
      for (int round = 0; round < 100; ++round) {
        sink.room = random() % 12;
        const std::string payload = test::numbered(random() % 30);
        const result<> written = co_await cancelled(out.write_frame(payload));
        if (written) taken += net::frame_format().encode(payload.size()).value() + payload;
        refused += written.error() == std::errc::timed_out;
        if (random() % 4 == 0) static_cast<void>(co_await cancelled(out.flush()));
      }
      sink.room = SIZE_MAX;
      (co_await out.flush()).value();
      CAPTURE(seed);
      CHECK(sink.wire == taken);
      CHECK((refused > 0 && refused < 100));
    }
  });
}

TEST_CASE("frames cross a socket both ways at once under short timeouts") {
  static const std::string text = test::numbered(300'000);
  static constexpr std::size_t count = 60;
  static constexpr auto payload = [](std::size_t index) {
    return std::string_view(text).substr(index, index % 6 == 0 ? 200'000 : index * index);
  };
  static constexpr auto write_all = [](net::tcp_stream& to) -> task<> {
    net::buffered_writer out(to);
    for (std::size_t index = 0; index < count;) {
      const result<> written = co_await timeout(100us, out.write_frame(payload(index)));
      if (written.error() == std::errc::timed_out) continue;
      written.value();
      ++index;
    }
    (co_await out.shutdown_send()).value();
  };
  static constexpr auto read_all = [](net::tcp_stream& from) -> task<std::size_t> {
    net::buffered_reader in(from);
    for (std::size_t matched = 0;;) {
      const net::read_result frame = co_await timeout(100us, in.read_frame());
      if (frame.error() == std::errc::timed_out) continue;
      if (frame.value() != payload(matched)) co_return frame->has_value() ? 0 : matched;
      ++matched;
    }
  };
  test::run([]() -> task<> {
    auto [near, far] = co_await test::connect_pair();
    near.set_send_buffer_size(65536).value();
    const auto got =
        co_await when_all(read_all(near), read_all(far), write_all(near), write_all(far));
    CHECK(std::get<0>(got) == count);
    CHECK(std::get<1>(got) == count);
  });
}
