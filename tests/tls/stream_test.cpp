#include "tls/certificates.hpp"

#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace {

namespace io = ringlet::io;
namespace net = ringlet::net;
namespace tls = test::tls;
using test::tls_stream;

static_assert(net::stream<tls_stream>);
static_assert(net::stream<tls::stream<tls_stream>>);

const test::identity& localhost() {
  static const test::identity own = test::issue("DNS:localhost");
  return own;
}

const tls::server_context& server_context() {
  static const tls::server_context shared = test::serving(localhost());
  return shared;
}

const tls::client_context& client_context() {
  static const tls::client_context shared = test::trusting_client();
  return shared;
}

struct secured {
  tls_stream client;
  tls_stream server;
};

/// Its kernel buffers are fixed, so that a send of a few megabytes has to wait for the reader.
task<secured> secure_pair() {
  auto both = co_await test::shake_hands(server_context(), "localhost", client_context());
  secured made{std::move(both.client).value(), std::move(both.server).value()};
  for (tls_stream* side : {&made.client, &made.server})
    side->transport().set_send_buffer_size(65536).value();
  co_return made;
}

task<std::string> read_exactly(tls_stream& from, std::size_t size) {
  std::string text(size, '\0');
  (co_await from.read_exact(text)).value();
  co_return text;
}

task<std::string> read_to_end(net::stream auto& from) {
  std::string text;
  for (;;) {
    const io::chunk next = (co_await from.receive()).value();
    if (next.empty()) co_return text;
    text += next.text();
  }
}

task<> send_and_end(net::stream auto& to, io::bytes data) {
  (co_await to.send(data)).value();
  (co_await to.shutdown_send()).value();
}

task<> send_changing_keys(tls_stream& to, std::string_view rest) {
  for (std::size_t size = 1; !rest.empty(); size = (size * 7 % 40'009) + 1) {
    const std::string_view piece = rest.substr(0, size);
    to.update_keys();
    (co_await to.send(piece)).value();
    rest.remove_prefix(piece.size());
  }
  (co_await to.shutdown_send()).value();
}

/// Sends until the peer's buffers are full and a deadline cuts a send short.
task<std::string> send_until_interrupted(tls_stream& to) {
  const std::string text = test::numbered(1 << 20);
  for (std::string promised;;) {
    const io::send_result outcome = co_await ringlet::timeout(5ms, to.send(text));
    promised += text.substr(0, outcome.sent());
    if (outcome || outcome.sent() == 0) continue;
    CHECK(outcome.error() == std::errc::timed_out);
    co_return promised;
  }
}

/// OpenSSL itself as the server, so that a test decides when each of its records goes out.
class scripted_server {
 public:
  scripted_server(net::tcp_stream peer, int version) : peer_(std::move(peer)) {
    SSL_set_max_proto_version(session_.get(), version);
    SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(session_.get());
  }

  task<> handshake() {
    while (SSL_do_handshake(session_.get()) != 1) {
      co_await send(take_output());
      co_await fill();
    }
    co_await send(take_output());
  }

  std::string seal(std::string_view text) {
    SSL_write(session_.get(), text.data(), static_cast<int>(text.size()));
    return take_output();
  }

  /// A session ticket that is too long for one record, as its first record and the rest.
  std::array<std::string, 2> split_ticket() {
    const std::string padding(1000, 'x');
    SSL_SESSION_set1_ticket_appdata(SSL_get_session(session_.get()), padding.data(),
                                    padding.size());
    SSL_set_max_send_fragment(session_.get(), 512);
    SSL_new_session_ticket(session_.get());
    SSL_do_handshake(session_.get());
    const std::string records = take_output();
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(records.at(at)); };
    const std::size_t first = 5 + (byte(3) * 256) + byte(4);
    return {records.substr(0, first), records.substr(first)};
  }

  std::string ask_to_renegotiate(int times) {
    for (; times > 0; --times) {
      SSL_renegotiate(session_.get());
      SSL_do_handshake(session_.get());
    }
    return take_output();
  }

  task<> send(std::string records) { return test::send(peer_, std::move(records)); }

  task<std::string> read() {
    std::array<char, 100> text{};
    std::size_t count = 0;
    while (!SSL_read_ex(session_.get(), text.data(), text.size(), &count)) co_await fill();
    co_return std::string(text.data(), count);
  }

 private:
  static SSL* make_session() {
    const auto reader = [](const std::string& pem) {
      return std::unique_ptr<BIO, decltype(&BIO_vfree)>(BIO_new_mem_buf(pem.c_str(), -1),
                                                        BIO_vfree);
    };
    SSL_CTX* context = SSL_CTX_new(TLS_server_method());
    X509* own = PEM_read_bio_X509(reader(localhost().certificate).get(), nullptr, nullptr, nullptr);
    EVP_PKEY* key =
        PEM_read_bio_PrivateKey(reader(localhost().key).get(), nullptr, nullptr, nullptr);
    SSL_CTX_use_cert_and_key(context, own, key, nullptr, 1);
    SSL* session = SSL_new(context);
    EVP_PKEY_free(key);
    X509_free(own);
    SSL_CTX_free(context);
    return session;
  }

  std::string take_output() {
    BIO* output = SSL_get_wbio(session_.get());
    std::string records(BIO_ctrl_pending(output), '\0');
    BIO_read(output, records.data(), static_cast<int>(records.size()));
    return records;
  }

  task<> fill() {
    const io::chunk next = (co_await peer_.receive()).value();
    if (next.empty()) throw std::runtime_error("the client has gone");
    BIO_write(SSL_get_rbio(session_.get()), next.data(), static_cast<int>(next.size()));
  }

  net::tcp_stream peer_;
  std::unique_ptr<SSL, decltype(&SSL_free)> session_{make_session(), SSL_free};
};

void run_against_script(auto script, int version = TLS1_3_VERSION) {
  test::run([&]() -> task<> {
    test::connection plain = co_await test::connect_pair();
    scripted_server server(std::move(plain.far), version);
    auto both = co_await ringlet::when_all(
        tls::connect(std::move(plain.near), "localhost", client_context()), server.handshake());
    co_await script(std::get<0>(both).value(), server);
  });
}

}  // namespace

TEST_CASE("close_notify ends one direction, and the other goes on") {
  test::run([]() -> task<> {
    auto [client, server] = co_await secure_pair();
    co_await send_and_end(client, "question");
    std::array<char, 9> too_much{};
    const auto exact = co_await server.read_exact(too_much);
    CHECK(exact.error() == ringlet::errc::unexpected_end);
    const std::string question = co_await read_to_end(server);
    CHECK(question == "question");
    const auto at_end = co_await server.read_some(too_much);
    CHECK(at_end.value() == 0);
    const io::send_result late = co_await client.send("more");
    CHECK(late.error() == std::errc::broken_pipe);

    co_await send_and_end(server, "answer");
    const std::string answer = co_await read_to_end(client);
    CHECK(answer == "answer");
  });
}

TEST_CASE("a stream that is cut off delivers its bytes and then fails for good") {
  test::run([]() -> task<> {
    auto [client, server] = co_await secure_pair();
    (co_await server.send("half")).value();
    server.close();
    const std::string text = co_await read_exactly(client, 4);
    CHECK(text == "half");
    for (int time = 0; time < 2; ++time) {
      const auto end = co_await client.receive();
      CHECK(end.error() == tls::errc::truncated);
    }
  });
}

TEST_CASE("both sides read and send at once while the keys change") {
  const std::string text = test::numbered(1 << 20);
  test::run([&]() -> task<> {
    auto [client, server] = co_await secure_pair();
    auto all = co_await ringlet::when_all(read_to_end(client), read_exactly(server, text.size()),
                                          send_changing_keys(client, text),
                                          send_changing_keys(server, text));
    CHECK((std::get<0>(all) == text));
    CHECK((std::get<1>(all) == text));
  });
}

TEST_CASE("pieces of any sizes arrive in order") {
  const std::string text = test::numbered(400'000);
  std::vector<io::bytes> pieces;
  std::size_t size = 0;
  for (const std::size_t each : {0, 1, 16383, 16384, 0, 0, 5, 16385, 200'000, 7, 40'000, 0}) {
    pieces.emplace_back(&text[size], each);
    size += each;
  }
  test::run([&]() -> task<> {
    auto [client, server] = co_await secure_pair();
    auto [sent, heard] =
        co_await ringlet::when_all(client.send_vectored(pieces), read_exactly(server, size));
    CHECK(sent.sent() == size);
    CHECK((heard == text.substr(0, size)));

    (co_await client.send("")).value();
    (co_await client.send_vectored("one ", "record", "", "!")).value();
    const auto together = co_await server.receive();
    CHECK(together.value().text() == "one record!");
  });
}

TEST_CASE("a cancelled exact read keeps every byte") {
  const std::string text = test::numbered(300'000);
  test::run([&]() -> task<> {
    auto [client, server] = co_await secure_pair();
    std::string never_filled(text.size() + 1, '\0');
    auto raced = co_await ringlet::when_any(server.read_exact(never_filled), client.send(text));
    CHECK(!std::get<0>(raced));
    const auto again = co_await ringlet::timeout(2ms, server.read_exact(never_filled));
    CHECK(again.error() == std::errc::timed_out);

    const std::string start = co_await read_exactly(server, 10);
    auto rest = co_await ringlet::when_all(read_to_end(server), send_and_end(client, "end"));
    CHECK((start + std::get<0>(rest) == text + "end"));
  });
}

TEST_CASE("what an interrupted send counted arrives by itself, and nothing more") {
  test::run([]() -> task<> {
    auto [client, server] = co_await secure_pair();
    const std::string promised = co_await send_until_interrupted(client);
    const std::string heard = co_await read_exactly(server, promised.size());
    CHECK((heard == promised));

    const std::string again = co_await send_until_interrupted(client);
    auto rest = co_await ringlet::when_all(read_to_end(server), send_and_end(client, "end"));
    CHECK((std::get<0>(rest) == again + "end"));
  });
}

TEST_CASE("destroying a stream fails what waits on it, and frees its socket") {
  test::run([]() -> task<> {
    auto [client, server] = co_await secure_pair();
    std::optional<tls_stream> doomed(std::move(client));
    co_await send_until_interrupted(*doomed);
    const std::string more_than_fits(16 << 20, 'x');
    auto reading = ringlet::spawn(doomed->receive());
    auto sending = ringlet::spawn(doomed->send(more_than_fits));
    co_await ringlet::sleep_for(1ms);
    const std::size_t open_before = test::open_descriptors();
    doomed.reset();
    const auto received = co_await reading;
    const io::send_result sent = co_await sending;
    CHECK(received.error() == ringlet::errc::closed);
    CHECK(sent.error() == ringlet::errc::closed);
    co_await test::until([&] { return test::open_descriptors() < open_before; });
  });
}

TEST_CASE("a damaged record fails the stream, and the peer hears why") {
  test::run([]() -> task<> {
    auto [client, server] = co_await secure_pair();
    co_await test::send(client.transport(),
                        std::string("\x17\x03\x03\0 ", 5) + std::string(32, 'x'));
    const auto damaged = co_await server.receive();
    CHECK(damaged.error().message().find("bad record mac") != std::string::npos);
    const io::send_result refused = co_await server.send("more");
    CHECK(refused.error() == damaged.error());
    const auto told = co_await client.receive();
    CHECK(told.error().message().find("alert bad record mac") != std::string::npos);
  });
}

TEST_CASE("TLS runs inside TLS") {
  const std::string text = test::numbered(200'000);
  test::run([&]() -> task<> {
    secured outer = co_await secure_pair();
    auto [client, server] = co_await ringlet::when_all(
        tls::connect(std::move(outer.client), "localhost", client_context()),
        tls::accept(std::move(outer.server), server_context()));
    auto both =
        co_await ringlet::when_all(read_to_end(client.value()), send_and_end(server.value(), text));
    CHECK((std::get<0>(both) == text));
  });
}

TEST_CASE("reads that are cancelled in the middle of a record lose nothing") {
  run_against_script([](tls_stream& client, scripted_server& server) -> task<> {
    const std::string record = server.seal("hello");
    for (const char byte : record.substr(0, record.size() - 1)) {
      co_await server.send(std::string(1, byte));
      const auto early = co_await ringlet::timeout(200us, client.receive());
      CHECK(early.error() == std::errc::timed_out);
    }
    co_await server.send(record.substr(record.size() - 1));
    const auto whole = co_await client.receive();
    CHECK(whole.value().text() == "hello");
  });
}

TEST_CASE("a send gets past half a session ticket, with or without a reader") {
  run_against_script([](tls_stream& client, scripted_server& server) -> task<> {
    for (const bool with_reader : {false, true}) {
      const std::string before = server.seal("a");
      const auto [first, rest] = server.split_ticket();
      REQUIRE(!rest.empty());
      co_await server.send(before + first);
      (co_await client.receive()).value();

      ringlet::join_handle<ringlet::result<io::chunk>> reader;
      if (with_reader) reader = ringlet::spawn(client.receive());
      auto sender = ringlet::spawn(client.send("through"));
      co_await ringlet::sleep_for(1ms);
      co_await server.send(rest);
      (co_await sender).value();
      const std::string heard = co_await server.read();
      CHECK(heard == "through");
    }
  });
}

TEST_CASE("a peer that asks for replies and reads none is cut off", "[once]") {
  const auto script = [](tls_stream& client, scripted_server& server) -> task<> {
    client.transport().set_send_buffer_size(4096).value();
    const auto pester = [&]() -> task<> {
      for (;;) co_await server.send(server.ask_to_renegotiate(1000));
    };
    const auto raced = co_await ringlet::when_any(client.receive(), pester);
    CHECK(std::get<0>(raced).value().error() == tls::errc::flooded);
  };
  run_against_script(script, TLS1_2_VERSION);
}

TEST_CASE("a client that only sends, and closes, loses nothing to a slow server") {
  const std::string text = test::numbered(300'000);
  test::run([&]() -> task<> {
    auto both = co_await test::shake_hands(server_context(), "localhost", client_context());
    const auto send_and_leave = [&]() -> task<> {
      tls_stream client = std::move(both.client).value();
      (co_await client.send(text)).value();
      (co_await client.shutdown_send()).value();
    };
    const auto read_late = [&]() -> task<std::string> {
      co_await ringlet::sleep_for(20ms);
      co_return co_await read_to_end(both.server.value());
    };
    auto [nothing, received] = co_await ringlet::when_all(send_and_leave, read_late);
    CHECK((received == text));
  });
}
