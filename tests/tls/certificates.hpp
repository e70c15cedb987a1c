// Certificates that are made as the tests run, and connections that use them.
#pragma once

#include <ringlet/net/tls.hpp>

#include "support/sockets.hpp"

#include <string>
#include <utility>

namespace test {

namespace tls = net::tls;
using tls_stream = tls::stream<net::tcp_stream>;

/// Both in PEM form.
struct identity {
  std::string certificate;
  std::string key;
};

/// Days from now.
struct validity {
  long from = -1;
  long until = 1;
};

/// A root, unless it has an issuer.
identity make_authority(const std::string& name, const identity* issuer = nullptr);

/// The one that `trusting_client` trusts.
const identity& authority();

/// `names` is such as "DNS:localhost,IP:127.0.0.1".
identity issue(const std::string& names, validity valid = {}, const identity& issuer = authority());

std::string with_passphrase(const std::string& key);

tls::server_context serving(const identity& own, const tls::server_options& options = {});
tls::client_context trusting_client(tls::client_options options = {});

struct handshakes {
  ringlet::result<tls_stream> client;
  ringlet::result<tls_stream> server;
};

task<handshakes> shake_hands(tls::server_context server, std::string host_name,
                             tls::client_context client);

}  // namespace test
