#include <ringlet/net/tls/error.hpp>

#include "openssl.hpp"

#include <string>

namespace ringlet::net::tls {
namespace {

class own_category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "tls"; }

  std::error_condition default_error_condition(int code) const noexcept override {
    const auto error = static_cast<errc>(code);
    if (error == errc::certificate_file_missing || error == errc::key_file_missing)
      return std::errc::no_such_file_or_directory;
    return {code, *this};
  }

  std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::certificate_file_missing:
        return "The certificate file does not exist";
      case errc::key_file_missing:
        return "The key file does not exist";
      case errc::certificate_file_unreadable:
        return "The certificate file cannot be read: check its permissions, and that it is a file";
      case errc::key_file_unreadable:
        return "The key file cannot be read: check its permissions, and that it is a file";
      case errc::file_too_large:
        return "A certificate or key is larger than 16 MiB";
      case errc::bad_certificate:
        return "Expected a certificate in PEM form, but found none or a damaged one";
      case errc::bad_key:
        return "Expected a private key in PEM form, but found none or a damaged one";
      case errc::encrypted_key:
        return "The private key is protected by a passphrase: decrypt it with 'openssl pkey'";
      case errc::key_mismatch:
        return "The private key does not match the certificate";
      case errc::bad_alpn:
        return "Each ALPN name must have 1 to 255 bytes, and all of them at most 4,096";
      case errc::bad_host_name:
        return "The host is neither a DNS name nor a numeric address";
      case errc::certificate_expired:
        return "The peer's certificate has expired";
      case errc::certificate_not_yet_valid:
        return "The peer's certificate is not valid yet";
      case errc::wrong_host_name:
        return "The peer's certificate is for another host name or address";
      case errc::unknown_issuer:
        return "The peer's certificate has an unknown issuer, or an intermediate is missing";
      case errc::not_tls:
        return "The peer does not speak TLS";
      case errc::no_common_version:
        return "The peer supports neither TLS 1.2 nor TLS 1.3";
      case errc::no_common_protocol:
        return "Client and server have no application protocol (ALPN) in common";
      case errc::handshake_cut_off:
        return "The peer closed the connection during the TLS handshake";
      case errc::truncated:
        return "The TLS stream was cut off: the peer sent no close_notify";
      case errc::flooded:
        return "The peer keeps asking for TLS replies that it does not read";
    }
    return "Unknown error";
  }
};

class library_category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "openssl"; }

  std::string message(int code) const override {
    const char* reason = ERR_reason_error_string(static_cast<unsigned long>(code));
    return "TLS failed: " + (reason ? reason : "OpenSSL error " + std::to_string(code));
  }
};

class verification_category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "x509"; }

  std::string message(int code) const override {
    return std::string("The peer's certificate was refused: ") +
           X509_verify_cert_error_string(code);
  }
};

std::error_code verification_error(long code) noexcept {
  switch (code) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return errc::certificate_expired;
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return errc::certificate_not_yet_valid;
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return errc::wrong_host_name;
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return errc::unknown_issuer;
    default:
      static const verification_category instance;
      return {static_cast<int>(code), instance};
  }
}

/// Empties the queue. Errors after libssl's first are vaguer, such as "record layer failure".
unsigned long take_cause() noexcept {
  unsigned long cause = 0;
  while (const unsigned long next = ERR_get_error())
    if (ERR_GET_LIB(cause) != ERR_LIB_SSL) cause = next;
  return cause;
}

}  // namespace

std::error_code make_error_code(errc error) noexcept {
  static const own_category instance;
  return {static_cast<int>(error), instance};
}

std::error_code detail::take_error(const SSL* session) noexcept {
  const unsigned long code = take_cause();
  if (code == 0) return std::make_error_code(std::errc::protocol_error);
  if (ERR_SYSTEM_ERROR(code)) return {ERR_GET_REASON(code), std::system_category()};

  switch (ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0) {
    case SSL_R_CERTIFICATE_VERIFY_FAILED:
      return verification_error(session ? SSL_get_verify_result(session) : X509_V_ERR_UNSPECIFIED);
    case SSL_R_HTTP_REQUEST:
    case SSL_R_HTTPS_PROXY_REQUEST:
    case SSL_R_UNKNOWN_PROTOCOL:
    case SSL_R_WRONG_VERSION_NUMBER:
      return errc::not_tls;
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
    case SSL_R_UNSUPPORTED_PROTOCOL:
    case SSL_R_VERSION_TOO_LOW:
      return errc::no_common_version;
    case SSL_R_NO_APPLICATION_PROTOCOL:
    case SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL:
      return errc::no_common_protocol;
    default:
      static const library_category instance;
      return {static_cast<int>(code), instance};
  }
}

}  // namespace ringlet::net::tls
