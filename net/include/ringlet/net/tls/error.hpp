#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace ringlet::net::tls {

/// The failures that a program may want to tell apart. Rarer ones, and the alert with which a peer
/// gives up, come in OpenSSL's words and in categories of their own.
enum class errc : std::uint8_t {
  // Making a context.
  certificate_file_missing = 1,  ///< It also equals `std::errc::no_such_file_or_directory`.
  key_file_missing,              ///< So does this.
  certificate_file_unreadable,
  key_file_unreadable,
  file_too_large,
  bad_certificate,
  bad_key,
  encrypted_key,
  key_mismatch,
  bad_alpn,

  // The handshake.
  bad_host_name,
  certificate_expired,
  certificate_not_yet_valid,
  wrong_host_name,
  unknown_issuer,
  not_tls,
  no_common_version,
  no_common_protocol,
  handshake_cut_off,

  // An open stream.
  truncated,  ///< The transport ended without the peer's close_notify.
  flooded,    ///< The peer keeps asking for replies that it does not read.
};

std::error_code make_error_code(errc error) noexcept;

}  // namespace ringlet::net::tls

template <>
struct std::is_error_code_enum<ringlet::net::tls::errc> : std::true_type {};
