// TLS over a Unix socket, with the certificate in the working directory.
#include <ringlet/net/tls.hpp>

#include "streams.hpp"

namespace bench {
namespace {

namespace tls = ringlet::net::tls;

task<long> over_tls(auto traffic) {
  static const auto server = tls::server_context::from_files("certificate.pem", "key.pem").value();
  static const auto client =
      tls::client_context::create({.authorities_file = "certificate.pem"}).value();
  auto ends = unix_pair();
  auto [connected, accepted] =
      co_await when_all(tls::connect(std::move(ends.first), "localhost", client),
                        tls::accept(std::move(ends.second), server));
  co_return co_await traffic(std::pair(std::move(connected).value(), std::move(accepted).value()));
}

task<long> small_records(long count) {
  return over_tls([=](auto ends) { return round_trips(std::move(ends), count, message_size); });
}

task<long> bulk(long kib) {
  return over_tls([=](auto ends) { return one_way(std::move(ends), kib, 1024, large_size); });
}

}  // namespace

workloads tls_workloads() { return {{"tls-round-trip", small_records}, {"tls-transfer", bulk}}; }

}  // namespace bench
