// Reading certificates and keys.
#pragma once

#include <ringlet/result.hpp>

#include "openssl.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace ringlet::net::tls::detail {

result<std::string> read_certificate_file(const std::string& path);
result<std::string> read_key_file(const std::string& path);

/// At least one, in their order. Other kinds of block are skipped.
result<std::vector<owned<X509>>> parse_certificates(std::string_view pem);
result<owned<EVP_PKEY>> parse_key(std::string_view pem);

}  // namespace ringlet::net::tls::detail
