// Ownership of OpenSSL's objects, and its errors as codes.
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <system_error>

namespace ringlet::net::tls::detail {

struct releaser {
  void operator()(BIO* spent) const noexcept { BIO_free(spent); }
  void operator()(EVP_PKEY* spent) const noexcept { EVP_PKEY_free(spent); }
  void operator()(GENERAL_NAMES* spent) const noexcept { GENERAL_NAMES_free(spent); }
  void operator()(SSL* spent) const noexcept { SSL_free(spent); }
  void operator()(SSL_CTX* spent) const noexcept { SSL_CTX_free(spent); }
  void operator()(X509* spent) const noexcept { X509_free(spent); }
};

template <class T>
using owned = std::unique_ptr<T, releaser>;

/// OpenSSL would take what other code left in this thread's queue for the next call's error.
inline void forget_errors() noexcept {
  if (ERR_peek_error() != 0) ERR_clear_error();
}

/// Empties this thread's queue, and returns the cause of the call that has just failed.
std::error_code take_error(const SSL* session = nullptr) noexcept;

}  // namespace ringlet::net::tls::detail
