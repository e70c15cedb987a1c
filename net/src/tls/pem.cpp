#include "pem.hpp"

#include <ringlet/net/tls/error.hpp>

#include <openssl/pem.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <new>

namespace ringlet::net::tls::detail {
namespace {

constexpr std::size_t largest_pem = std::size_t{16} << 20;

result<std::string> read_file(const std::string& path, errc missing, errc unreadable) {
  std::ifstream source(path, std::ios::binary);
  if (!source) {
    std::error_code unknown;
    return std::filesystem::exists(path, unknown) || unknown ? unreadable : missing;
  }
  std::string text;
  for (std::array<char, 4096> block{}; source;) {
    source.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(source.gcount()));
    if (text.size() > largest_pem) return errc::file_too_large;
  }
  if (source.bad()) return unreadable;
  return text;
}

owned<BIO> reader_of(std::string_view pem) {
  forget_errors();
  owned<BIO> reader(BIO_new_mem_buf(pem.empty() ? "" : pem.data(), static_cast<int>(pem.size())));
  if (!reader) throw std::bad_alloc();
  return reader;
}

/// OpenSSL's own would wait for an answer on the terminal.
int refuse_passphrase(char* /*into*/, int /*size*/, int /*writing*/, void* was_asked) {
  if (was_asked) *static_cast<bool*>(was_asked) = true;
  return -1;
}

}  // namespace

result<std::string> read_certificate_file(const std::string& path) {
  return read_file(path, errc::certificate_file_missing, errc::certificate_file_unreadable);
}

result<std::string> read_key_file(const std::string& path) {
  return read_file(path, errc::key_file_missing, errc::key_file_unreadable);
}

result<std::vector<owned<X509>>> parse_certificates(std::string_view pem) {
  if (pem.size() > largest_pem) return errc::file_too_large;
  const owned<BIO> reader = reader_of(pem);
  std::vector<owned<X509>> found;
  while (owned<X509> next{PEM_read_bio_X509_AUX(reader.get(), nullptr, refuse_passphrase, nullptr)})
    found.push_back(std::move(next));

  const unsigned long stopped_by = ERR_peek_last_error();
  // Or the first handshake fills this cache, and publishes it by a flag that TSan cannot see.
  for (const owned<X509>& each : found) X509_check_purpose(each.get(), -1, 0);
  forget_errors();
  const bool reached_end =
      ERR_GET_LIB(stopped_by) == ERR_LIB_PEM && ERR_GET_REASON(stopped_by) == PEM_R_NO_START_LINE;
  if (found.empty() || !reached_end) return errc::bad_certificate;
  return found;
}

result<owned<EVP_PKEY>> parse_key(std::string_view pem) {
  if (pem.size() > largest_pem) return errc::file_too_large;
  bool encrypted = false;
  owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, refuse_passphrase, &encrypted));
  forget_errors();
  if (!key) return encrypted ? errc::encrypted_key : errc::bad_key;
  return key;
}

}  // namespace ringlet::net::tls::detail
