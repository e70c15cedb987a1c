#include "support/scratch_folder.hpp"
#include "tls/certificates.hpp"

#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

namespace {

namespace tls = test::tls;
using test::issue;
using test::serving;
using test::trusting_client;

class folder : public test::scratch_folder {
 public:
  std::string write(const std::string& text) {
    std::string name = *this / std::to_string(files_++);
    std::ofstream(name, std::ios::binary) << text;
    return name;
  }
  tls::identity_files write(const test::identity& both) {
    return {write(both.certificate), write(both.key)};
  }

 private:
  int files_ = 0;
};

struct outcome {
  std::error_code client;
  std::error_code server;
  tls::session_info client_info;
  tls::session_info server_info;
};

outcome attempt(const tls::server_context& server, const std::string& host,
                const tls::client_context& client = trusting_client()) {
  return test::run(2, [&]() -> task<outcome> {
    const test::handshakes both = co_await test::shake_hands(server, host, client);
    const auto info = [](const auto& side) { return side ? side->info() : tls::session_info(); };
    co_return outcome{both.client.error(), both.server.error(), info(both.client),
                      info(both.server)};
  });
}

std::error_code load(const std::string& certificate, const std::string& key) {
  return tls::server_context::from_pem(certificate, key).error();
}

std::string with_crlf(const std::string& text) {
  std::string converted;
  for (const char letter : text) converted += letter == '\n' ? "\r\n" : std::string(1, letter);
  return converted;
}

}  // namespace

TEST_CASE("a handshake settles the version, the name and the server's favourite protocol") {
  const auto server = serving(issue("DNS:localhost"), {.alpn = {"best", "good"}});
  const outcome both = attempt(server, "localhost", trusting_client({.alpn = {"good", "best"}}));
  for (const tls::session_info& side : {both.client_info, both.server_info}) {
    CHECK(side.alpn == "best");
    CHECK(side.server_name == "localhost");
    CHECK(side.version == "TLSv1.3");
    CHECK(side.cipher == "TLS_AES_128_GCM_SHA256");
  }
}

TEST_CASE("a client may offer no protocol, but not only unknown ones", "[once]") {
  const auto server = serving(issue("DNS:localhost"), {.alpn = {"http/1.1"}});
  const outcome silent = attempt(server, "localhost");
  CHECK(!silent.client);
  CHECK(silent.server_info.alpn.empty());
  const outcome foreign = attempt(server, "localhost", trusting_client({.alpn = {"h2"}}));
  CHECK(foreign.client == tls::errc::no_common_protocol);
  CHECK(foreign.server == tls::errc::no_common_protocol);
  CHECK(tls::client_context::create({.alpn = {""}}).error() == tls::errc::bad_alpn);
  CHECK(tls::client_context::create({.alpn = {std::string(256, 'x')}}).error() ==
        tls::errc::bad_alpn);
}

TEST_CASE("the client checks the name or the address", "[once]") {
  const auto server = serving(issue("DNS:a.test,DNS:*.b.test,IP:127.0.0.1,IP:::1"));
  const auto client = trusting_client();
  for (const char* host : {"a.test", "A.Test.", "x.b.test", "127.0.0.1", "::1"})
    CHECK(!attempt(server, host, client).client);
  for (const char* host : {"b.test", "x.a.test", "x.y.b.test", "127.0.0.2", "::2"})
    CHECK(attempt(server, host, client).client == tls::errc::wrong_host_name);
  for (const std::string& host : std::vector<std::string>{
           "", ".", ".test", "a.test:443", "[::1]", "*.b.test", "127.0.0.1 x", {"a.test\0x", 8}})
    CHECK(attempt(server, host, client).client == tls::errc::bad_host_name);
  CHECK(attempt(server, "127.0.0.1", client).server_info.server_name.empty());
}

TEST_CASE("the client checks the dates and the chain, and tells the server", "[once]") {
  const outcome expired = attempt(serving(issue("DNS:a.test", {-2, -1})), "a.test");
  CHECK(expired.client == tls::errc::certificate_expired);
  CHECK(expired.server.message().find("certificate expired") != std::string::npos);
  CHECK(attempt(serving(issue("DNS:a.test", {1, 2})), "a.test").client ==
        tls::errc::certificate_not_yet_valid);

  const auto stranger = serving(issue("DNS:a.test", {}, test::make_authority("other root")));
  CHECK(attempt(stranger, "a.test").client == tls::errc::unknown_issuer);
  CHECK(attempt(stranger, "a.test", tls::client_context::create().value()).client ==
        tls::errc::unknown_issuer);
  CHECK(!attempt(stranger, "b.test", trusting_client({.insecure_skip_verification = true})).client);

  const test::identity forged = issue("DNS:a.test", {}, test::make_authority("test root"));
  CHECK(attempt(serving(forged), "a.test").client.message().find("signature") != std::string::npos);

  const test::identity middle = test::make_authority("intermediate", &test::authority());
  test::identity leaf = issue("DNS:a.test", {}, middle);
  CHECK(attempt(serving(leaf), "a.test").client == tls::errc::unknown_issuer);
  leaf.certificate += middle.certificate;
  CHECK(!attempt(serving(leaf), "a.test").client);
}

TEST_CASE("the server chooses its certificate by name", "[once]") {
  folder files;
  const std::vector identities{files.write(issue("DNS:first.test,IP:127.0.0.1")),
                               files.write(issue("DNS:*.wild.test")),
                               files.write(issue("DNS:Old.wild.test", {-2, -1}))};
  const auto server = tls::server_context::from_files(identities, {.alpn = {"echo"}}).value();
  const auto client = trusting_client({.alpn = {"echo"}});
  for (const char* host : {"first.test", "127.0.0.1", "X.wild.test"})
    CHECK(attempt(server, host, client).client_info.alpn == "echo");
  CHECK(attempt(server, "old.wild.test").client == tls::errc::certificate_expired);
  CHECK(attempt(server, "unknown").client == tls::errc::wrong_host_name);
}

TEST_CASE("PEM files may have CRLF, comments, and key and certificate together", "[once]") {
  folder files;
  const test::identity own = issue("DNS:a.test");
  const std::string both = files.write(with_crlf("A comment\n" + own.key + own.certificate));
  const std::string trusted = files.write(with_crlf(test::authority().certificate));
  CHECK(!attempt(tls::server_context::from_files(both, both).value(), "a.test",
                 tls::client_context::create({.authorities_file = trusted}).value())
             .client);
}

TEST_CASE("a context that cannot be made says why", "[once]") {
  const test::identity own = issue("DNS:a.test");
  CHECK(load(own.certificate, test::authority().key) == tls::errc::key_mismatch);
  CHECK(load(own.certificate, test::with_passphrase(own.key)) == tls::errc::encrypted_key);
  CHECK(load(own.certificate, own.certificate) == tls::errc::bad_key);
  CHECK(load(own.key, own.key) == tls::errc::bad_certificate);
  CHECK(load("", own.key) == tls::errc::bad_certificate);
  CHECK(load(own.certificate + own.certificate.substr(0, 200), own.key) ==
        tls::errc::bad_certificate);

  folder files;
  const auto [certificate, key] = files.write(own);
  const std::string absent = files.path() + "/absent";
  const auto from = [](const std::string& first, const std::string& second) {
    return tls::server_context::from_files(first, second).error();
  };
  CHECK(from(absent, key) == tls::errc::certificate_file_missing);
  CHECK(from(certificate, absent) == tls::errc::key_file_missing);
  CHECK(from(certificate, absent) == std::errc::no_such_file_or_directory);
  CHECK(from(certificate, files.path()) == tls::errc::key_file_unreadable);
  CHECK(from("/dev/zero", key) == tls::errc::file_too_large);
  CHECK(tls::client_context::create({.authorities_file = absent}).error() ==
        tls::errc::certificate_file_missing);
}

TEST_CASE("a handshake with a peer that is plain, gone or silent fails, and closes") {
  const test::identity own = issue("DNS:a.test");
  const auto patient = serving(own);
  const auto hasty = serving(own, {.handshake_timeout = 1ms});
  test::run([&]() -> task<> {
    test::connection plain = co_await test::connect_pair();
    co_await test::send(plain.near, "GET / HTTP/1.1\r\n\r\n");
    const auto spoken_to = co_await tls::accept(std::move(plain.far), patient);
    CHECK(spoken_to.error() == tls::errc::not_tls);

    test::connection gone = co_await test::connect_pair();
    gone.near.close();
    const auto left = co_await tls::accept(std::move(gone.far), patient);
    CHECK(left.error() == tls::errc::handshake_cut_off);

    test::connection silent = co_await test::connect_pair();
    const auto waited = co_await tls::accept(std::move(silent.far), hasty);
    CHECK(waited.error() == std::errc::timed_out);
    const std::string heard = co_await test::read_to_end(silent.near);
    CHECK(heard.empty());
  });
}

TEST_CASE("a common name does not stand in for an alternative name") {
  CHECK(attempt(serving(issue("IP:127.0.0.1")), "localhost").client == tls::errc::wrong_host_name);
}
