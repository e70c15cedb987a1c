// The clients of a peer. They check every byte, and take no error that has no known cause.
#include <ringlet/named.hpp>
#include <ringlet/net/buffered_reader.hpp>
#include <ringlet/net/tcp_listener.hpp>
#include <ringlet/net/tls.hpp>
#include <ringlet/task_group.hpp>
#include <ringlet/when_all.hpp>

#include "streams.hpp"

#include <charconv>
#include <optional>
#include <vector>

namespace soak {
namespace {

namespace tls = net::tls;

/// The file of each name holds that many bytes of the pattern, from that offset on.
constexpr std::array<std::size_t, 4> file_sizes{1, 3000, 65536, 300000};

/// More than the kernel holds for a client that does not read.
constexpr std::size_t flood_size = std::size_t{3} << 19;

enum class ending : std::uint8_t {
  close,
  half_close,  ///< Before the last answer has come.
  client_reset,
  server_reset,
  cut_handshake,
  read_late,
  never_read,
  lifelong,
};

struct protocol {
  const char* name;
  bool is_http;
  bool encrypts;
  counter* answers;
};

struct answer {
  std::string_view body;
  counter* kind = nullptr;
};

/// What a client sends in one go, and what it must get for that.
struct exchange {
  std::string request;
  std::vector<answer> answers;
};

bool lacked_descriptor(const setting& given, std::error_code error) {
  return given.self == cramped && error == std::errc::too_many_files_open;
}

std::size_t parse_size(std::string_view text, int base) {
  std::size_t size = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), size, base).ec != std::errc())
    fail("a response has a malformed length");
  return size;
}

void append_chunked(std::string& request, std::string_view body, dice& luck) {
  for (bool is_last = false; !is_last;) {
    const std::string_view piece = body.substr(0, luck.size(14) + (body.size() / 8));
    std::array<char, 16> digits{};
    request.append(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), piece.size(), 16).ptr);
    request.append("\r\n").append(piece).append("\r\n");
    body.remove_prefix(piece.size());
    is_last = piece.empty();
  }
}

/// One connection, from its start to its end. Cancelling any of its tasks abandons it.
class session {
 public:
  session(setting& given, const tls::client_context& trust, protocol speaks, bool is_lifelong,
          dice luck)
      : given_(given), trust_(trust), speaks_(speaks), luck_(luck) {
    if (is_lifelong) return;
    target_ = static_cast<role>(luck_.below(peer_count));
    ending_ = choose_ending();
  }

  task<> run() {
    const std::atomic<unsigned>& era = given_.peers[target_].era;
    const unsigned first_era = era;
    try {
      co_await connect_and_talk();
      std::array{&tally::with_steady, &tally::with_cramped, &tally::with_mortal}[target_]->add();
    } catch (const std::system_error& error) {
      if (first_era % 2 == 1 || era != first_era) {
        tally::bereaved.add();
      } else if (lacked_descriptor(given_, error.code())) {
        tally::refused_opens.add();
      } else if (ending_ == ending::server_reset && error.code() != ringlet::errc::unexpected_end) {
        tally::server_resets.add();
      } else if (ending_ != ending::cut_handshake) {
        fail(std::string(speaks_.name) + " with peer " + std::to_string(target_) + ", ending " +
             std::to_string(static_cast<int>(ending_)) + ": " + error.what());
      }
    }
  }

 private:
  ending choose_ending() {
    if (luck_.chance(0.03)) return luck_.chance(0.5) ? ending::read_late : ending::never_read;
    if (luck_.chance(0.15)) return ending::client_reset;
    if (!speaks_.is_http && luck_.chance(0.15)) return ending::server_reset;
    if (speaks_.encrypts && luck_.chance(0.15)) return ending::cut_handshake;
    return luck_.chance(0.5) ? ending::half_close : ending::close;
  }

  bool is_deaf() const { return ending_ == ending::read_late || ending_ == ending::never_read; }

  void add_request(exchange& to, std::string_view body) {
    const bool is_streamed = luck_.chance(0.4);
    std::string path = is_streamed ? "/streamed" : "/whole";
    const std::string version = " HTTP/1.1\r\nHost: localhost\r\n";
    if (luck_.chance(0.3)) {
      to.request += "POST " + path + version;
      if (luck_.chance(0.5)) {
        to.request += "Transfer-Encoding: chunked\r\n\r\n";
        append_chunked(to.request, body, luck_);
      } else {
        to.request += "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n";
        to.request += body;
      }
      to.answers.push_back({body, &tally::uploads});
    } else if (!is_deaf() && luck_.chance(0.25)) {
      const std::size_t size = file_sizes[luck_.below(file_sizes.size())];
      to.request += "GET /files/" + std::to_string(size) + version + "\r\n";
      to.answers.push_back({std::string_view(given_.pattern).substr(size, size), &tally::files});
    } else {
      if (!is_streamed && luck_.chance(0.03)) path = "/stuck";
      to.request += "GET " + path + "/" + std::to_string(body.data() - given_.pattern.data()) +
                    "/" + std::to_string(body.size()) + version + "\r\n";
      to.answers.push_back({body, is_streamed ? &tally::streamed : nullptr});
    }
  }

  exchange make_exchange() {
    const auto payload = [&] {
      return luck_.slice(given_.pattern, is_deaf() ? flood_size : luck_.size(18));
    };
    if (!speaks_.is_http) {
      const std::string_view data = payload();
      return {std::string(data), {{data}}};
    }
    exchange made;
    for (std::size_t left = is_deaf() ? 1 : luck_.size(3); left > 0; --left)
      add_request(made, payload());
    return made;
  }

  task<> connect_and_talk() {
    const addresses& peer = given_.peers[target_];
    const net::endpoint web = speaks_.encrypts ? peer.https : peer.http;
    const auto connect = [&] {
      return net::tcp_stream::connect(speaks_.is_http ? web : peer.echo);
    };
    net::tcp_stream link = (co_await persist(luck_, tally::cut_connects, connect)).value();

    exchange first = make_exchange();
    echo_plan plan{.seed = luck_(), .encrypts = speaks_.encrypts};
    plan.cuts_handshake = ending_ == ending::cut_handshake && luck_.chance(0.5);
    plan.is_narrow = is_deaf() || luck_.chance(0.2);
    if (ending_ == ending::server_reset) plan.reset_after = 1 + luck_.below(first.request.size());
    if (plan.is_narrow) narrow(link);
    if (!speaks_.is_http) (co_await link.send({&plan, sizeof plan})).value();
    if (!speaks_.encrypts) co_return co_await talk(link, link, std::move(first));

    const bool cuts = ending_ == ending::cut_handshake && !plan.cuts_handshake;
    auto secure = co_await ringlet::timeout(cuts ? luck_.moment() : ringlet::delay::forever(),
                                            tls::connect(std::move(link), "localhost", trust_));
    if (was_cut(secure)) tally::cut_handshakes.add();
    if (luck_.chance(0.2)) secure.value().update_keys();
    co_await talk(secure.value(), secure.value().transport(), std::move(first));
  }

  template <class Stream>
  task<> talk(Stream& link, net::tcp_stream& transport, exchange next) {
    while (ending_ == ending::lifelong || (!is_deaf() && luck_.chance(0.6))) {
      co_await perform(link, next, false);
      if (ending_ == ending::lifelong) {
        tally::lifelong.add();
        std::string().swap(next.request);  // A check-point would count it.
        co_await ringlet::sleep_for(luck_.around(given_.pause));
        co_await given_.load.pass();
      }
      next = make_exchange();
    }

    if (ending_ == ending::client_reset) {
      const result<> ended = co_await ringlet::timeout(luck_.moment(), perform(link, next, false));
      if (!ended) tally::client_resets.add();
      transport.set_reset_on_close(true).value();
    } else if (ending_ == ending::never_read) {
      static_cast<void>(co_await ringlet::timeout(200ms, send_all(link, next.request, luck_)));
      co_await ringlet::sleep_for(100ms);
      tally::deaf.add();
    } else {
      co_await perform(link, next, ending_ == ending::half_close);
    }
    if (ending_ == ending::server_reset) fail("an echo came whole in spite of a reset");
    if (ending_ != ending::half_close) co_return;

    const auto last = co_await persist(luck_, tally::cut_receives, [&] { return link.receive(); });
    if (!last.value().empty()) fail("bytes came after the last answer");
    tally::half_closes.add();
  }

  template <class Stream>
  task<> perform(Stream& link, const exchange& planned, bool half_closes) {
    dice sending = luck_.fork();
    const auto write = [&]() -> task<result<>> {
      const result<> sent = co_await send_all(link, planned.request, sending);
      if (!sent || !half_closes) co_return sent;
      co_return co_await link.shutdown_send();
    };
    const auto read = [&]() -> task<> {
      if (ending_ == ending::read_late) co_await ringlet::sleep_for(200ms);
      if (speaks_.is_http) co_return co_await read_responses(link, planned.answers);
      co_await read_echo(link, planned.answers.front().body);
    };
    std::get<0>(co_await ringlet::when_all(write(), read())).value();
  }

  template <class Stream>
  task<> read_echo(Stream& link, std::string_view expected) {
    while (!expected.empty()) {
      if (luck_.chance(0.5)) {
        const auto next =
            co_await harass(luck_, tally::cut_receives, [&] { return link.receive(); });
        if (!was_cut(next)) take(next.value().text(), expected);
        continue;
      }
      std::string room(std::min(luck_.size(17), expected.size()), '\0');
      const bool is_exact = luck_.chance(0.5);
      const auto count = co_await harass(luck_, tally::cut_receives, [&] {
        return is_exact ? link.read_exact(room) : link.read_some(room);
      });
      if (!was_cut(count)) take(std::string_view(room).substr(0, count.value()), expected);
    }
    speaks_.answers->add();
  }

  static void take(std::string_view got, std::string_view& expected) {
    if (got.empty()) throw std::system_error(ringlet::errc::unexpected_end);
    verify(got, expected);
  }

  /// Reads `count` bytes, or without one a line.
  template <class Reader>
  task<std::string_view> read_part(Reader& in, std::optional<std::size_t> count = {}) {
    const net::read_result part = co_await persist(luck_, tally::cut_receives, [&] {
      return count ? in.read_exact(*count) : in.read_until("\r\n");
    });
    const std::optional<std::string_view> text = part.value();
    if (!text) throw std::system_error(ringlet::errc::unexpected_end);
    co_return *text;
  }

  template <class Reader>
  task<> read_response(Reader& in, answer expected) {
    const std::string status(co_await read_part(in));
    std::optional<std::size_t> length;
    for (;;) {
      const std::string_view line = co_await read_part(in);
      constexpr std::string_view name = "Content-Length: ";
      if (line.empty()) break;
      if (line.starts_with(name)) length = parse_size(line.substr(name.size()), 10);
    }

    if (target_ == cramped && expected.kind == &tally::files && status.starts_with("HTTP/1.1 50")) {
      co_await read_part(in, length);
      tally::refused_opens.add();
      co_return;
    }
    if (status != "HTTP/1.1 200 OK") fail("a response began with " + status);

    if (length) verify(co_await read_part(in, length), expected.body);
    for (bool is_last = length.has_value(); !is_last;) {
      const std::size_t size = parse_size(co_await read_part(in), 16);
      is_last = size == 0;
      if (!is_last) verify(co_await read_part(in, size), expected.body);
      if (!(co_await read_part(in)).empty()) fail("a chunk is longer than it says");
    }
    if (!expected.body.empty()) fail("a response's body is too short");
    speaks_.answers->add();
    if (expected.kind) expected.kind->add();
  }

  template <class Stream>
  task<> read_responses(Stream& link, const std::vector<answer>& answers) {
    net::buffered_reader in(link);
    for (const answer& expected : answers) co_await read_response(in, expected);
    if (in.buffered() > 0) fail("bytes came after the last response");
    tally::pipelined.add(answers.size() - 1);
  }

  setting& given_;
  const tls::client_context& trust_;
  protocol speaks_;
  dice luck_;
  role target_ = steady;
  ending ending_ = ending::lifelong;
};

task<> run_sessions(setting& given, const tls::client_context& trust, protocol speaks,
                    bool is_lifelong, dice luck) {
  given.load.enrol();
  for (;;) {
    co_await given.load.pass();
    session next(given, trust, speaks, is_lifelong, luck.fork());
    co_await next.run();
    co_await ringlet::sleep_for(luck.around(given.pause));
  }
}

/// On loopback a connect waits, and so can be cut short, only if the port's backlog is full.
task<result<>> overfill_backlog(dice& luck) {
  const auto listener = net::tcp_listener::bind(net::endpoint::loopback(0), {.backlog = 1});
  if (!listener) co_return listener.error();
  for (std::vector<net::tcp_stream> waiting;;) {
    auto link = co_await ringlet::timeout(luck.moment(),
                                          net::tcp_stream::connect(listener->local_endpoint()));
    if (!link) co_return link.error();
    waiting.push_back(std::move(*link));
  }
}

task<> abandon_connects(setting& given, dice luck) {
  given.load.enrol();
  for (;;) {
    co_await given.load.pass();
    const result<> ended = co_await overfill_backlog(luck);
    if (was_cut(ended)) {
      tally::cut_connects.add();
    } else if (!lacked_descriptor(given, ended.error())) {
      fail("a connect to a full backlog: " + ended.error().message());
    }
    co_await ringlet::sleep_for(luck.around(given.pause));
  }
}

}  // namespace

task<> run_clients(setting& given, dice luck) {
  const auto trust = tls::client_context::create({.authorities_file = given.folder + "/certificate",
                                                  .handshake_timeout = 24h})
                         .value();
  co_await ringlet::with_group([&](ringlet::task_group& clients) -> task<> {
    for (const protocol speaks : {protocol{"TCP echo", false, false, &tally::tcp},
                                  protocol{"TLS echo", false, true, &tally::tls},
                                  protocol{"HTTP", true, false, &tally::http},
                                  protocol{"HTTPS", true, true, &tally::https}})
      for (const bool is_lifelong : {true, false, false, false})
        clients.spawn(ringlet::named(std::string(speaks.name) + " client",
                                     run_sessions(given, trust, speaks, is_lifelong, luck.fork())));
    co_await abandon_connects(given, luck.fork());
  });
}

}  // namespace soak
