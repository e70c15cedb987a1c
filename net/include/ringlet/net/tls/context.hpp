#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/net/tls/error.hpp>
#include <ringlet/result.hpp>

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ringlet::net::tls {

namespace detail {
class connection;
struct settings;
}  // namespace detail

// The braces let a caller name only some of the options without a warning.

struct server_options {
  /// The application protocols, best first. A client that offers only others is refused; one that
  /// offers none is served.
  std::vector<std::string> alpn{};

  delay handshake_timeout = std::chrono::seconds(30);
};

struct client_options {
  /// The application protocols to offer, best first.
  std::vector<std::string> alpn{};

  /// The certificates to trust in place of the system's: a PEM file, PEM text, or both.
  std::string authorities_file{};
  std::string authorities_pem{};

  /// Checks neither the chain nor the name, so anyone on the path can read and change everything.
  bool insecure_skip_verification = false;

  delay handshake_timeout = std::chrono::seconds(30);
};

/// A certificate followed by its intermediates, and its private key.
struct identity_files {
  std::string certificate;
  std::string key;
};

/// What a server needs for its handshakes. Copies are cheap, and any threads may share one. Making
/// one reads files on the calling thread: do it at start-up, or in `blocking`.
class server_context {
 public:
  /// Both are PEM files, and may be the same file.
  static result<server_context> from_files(const std::string& certificate, const std::string& key,
                                           const server_options& options = {});

  /// A client gets the certificate that lists the name it asks for, and otherwise the first.
  static result<server_context> from_files(std::span<const identity_files> identities,
                                           const server_options& options = {});

  static result<server_context> from_pem(std::string_view certificate, std::string_view key,
                                         const server_options& options = {});

 private:
  friend detail::connection;

  explicit server_context(std::shared_ptr<const detail::settings> made) noexcept
      : settings_(std::move(made)) {}

  std::shared_ptr<const detail::settings> settings_;
};

/// Whom a client trusts and what it offers. Copies are cheap, and any threads may share one. Making
/// one reads files on the calling thread: do it at start-up, or in `blocking`.
class client_context {
 public:
  static result<client_context> create(const client_options& options = {});

 private:
  friend detail::connection;

  explicit client_context(std::shared_ptr<const detail::settings> made) noexcept
      : settings_(std::move(made)) {}

  std::shared_ptr<const detail::settings> settings_;
};

}  // namespace ringlet::net::tls
